"""Robots with 20 inputs and 20 snapshots a second: how many a process holds, and what it reports."""

from dataclasses import replace

from generator.bench import MB, Wire, await_users, meter, open_bench

HZ = 20
HELD = Wire("udp", answers_inputs=True, delay_s=0.03)
LOSSY = replace(HELD, loss=0.05)
RUNS = [
    ("UDP", HELD, 1000, []),
    ("KCP", replace(HELD, scheme="kcp"), 500, []),
    ("UDP, 5% dropped", LOSSY, 100, []),
    ("The same, two workers", LOSSY, 100, ["--processes", "2"]),
]


def main() -> None:
    print("The server holds each snapshot for 30 ms.")
    for title, wire, users, flags in RUNS:
        with open_bench() as bench:
            run = bench.sparring("real_time", wire, users, *flags, run_time="30s")
            await_users([run])
            (spell,), size = meter([run], 20), run.rss()
            run.child.popen.wait()
            summary = run.summary()
        snapshot = summary["pushes"]["snapshot"]
        print(f"{title}, {users:,} robots: {summary['verdict']} {summary['reasons'] or ''}")
        if not flags:
            print(f"  {spell.cpu_s / spell.wall_s:.0%} of a core, {size / MB:.0f} MB")
        print(
            f"  {spell.per_s / users / HZ:.1%} of the inputs reached the server; "
            f"loss {snapshot['lost'] / (snapshot['lost'] + snapshot['count']):.2%}"
        )
        for figure in ("gap", "delay"):
            print(
                f"  {figure} p50 {snapshot[figure]['p50_ms']:.1f} ms, p99 {snapshot[figure]['p99_ms']:.1f} ms"
            )


if __name__ == "__main__":
    main()
