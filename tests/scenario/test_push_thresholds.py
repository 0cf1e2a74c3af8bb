import pytest

PUSHES = "pushes:\n  snapshot: {every: 50ms}\n  chat: {keep: said}"


@pytest.mark.parametrize(
    ("threshold", "message"),
    [
        ("push:snapshot: [loss < 2%]", "Add `sequence: FIELD` to it under `pushes`"),
        ("push:snapshot: [reordered < 2%]", "has no `sequence`"),
        ("push:snapshot: [delay.p95 < 1s]", "has no `delay`"),
        ("push:chat: [gap.p99 < 1s]", "Add `chat: {every: 50ms}` under `pushes`"),
        ("push:snapshto: [gap.p99 < 1s]", 'Did you mean "snapshot"'),
        ("push:bag.chnged: [count > 1]", 'Did you mean "bag.changed"'),
        ("traffic:shop.byu: [sent < 1MB]", 'Did you mean "shop.buy"'),
        ("push:snapshot: [gap.max < 1s]\nsoak: {require: [gap_drift, loss_drift]}", "no push has `sequence`"),
    ],
)
def test_a_limit_on_what_is_not_measured_is_a_mistake(shop, threshold, message):
    shop.change("shop.buy: [p95 < 50ms]", f"{threshold}\n{PUSHES}")
    (error,) = shop.errors()
    assert message in error


def test_any_push_or_message_that_the_scenario_names_can_be_counted(shop):
    targets = {"push:bag.changed": "count > 1", "push:chat": "rps > 1", "push:snapshot": "gap.p99 < 1s"}
    targets |= dict.fromkeys(("traffic:*", "traffic:login", "traffic:snapshot"), "received < 1MB")
    written = "\n  ".join(f"{target}: [{text}]" for target, text in targets.items())
    shop.change("shop.buy: [p95 < 50ms]", f"{written}\n{PUSHES}")
    assert (len(shop.load().thresholds), shop.warnings()) == (6, [])
