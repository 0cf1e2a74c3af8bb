import pytest


@pytest.fixture
def give(shop):
    def give(params, node="{wait: $params.reaction}"):
        shop.write("bot.yaml", f"params:\n  reaction:\ntrees:\n  main: {node}")
        shop.change("think, param: [1s..3s]", f"tree, param: {{file: bot.yaml, params: {params}}}")
        shop.add("vars: {easy: {reaction: 0.9, attack: 1}, broken: {reaction: -1}}")
        return shop

    return give


@pytest.mark.parametrize("params", ["{reaction: 1s}", "$vars.easy", "{reaction: $random.float(1..2)}"])
def test_a_row_gives_a_tree_its_parameters(give, params):
    assert not give(params).load().warnings


@pytest.mark.parametrize(
    "params, message",
    [
        ("null", 'bot.yaml:4: the parameter "reaction" is not given'),
        ("{reactoin: $robot.index}", 'but "reactoin" is'),
        ("{reaction: soon}", '$params.reaction is "soon"'),
        ("$vars.broken", "$params.reaction is -1"),
        ("$vars.esay", 'Did you mean "easy"?'),
        ("[1]", "`params` is a mapping"),
    ],
)
def test_wrong_parameters_are_found_before_a_run(give, params, message):
    (error,) = give(params).errors()
    assert message in error


def test_the_paths_of_a_tree_are_the_same_for_every_robot(give):
    (error,) = give("{reaction: 1}", "{path: $params.reaction}").errors()
    assert "the id of a `path` cannot use $params" in error
