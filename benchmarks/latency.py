"""How far the reported latency is from the time for which the server really held each request."""

from statistics import quantiles

from generator.bench import Wire, open_bench, paced

USERS = 5000
DELAY_S = 0.010
RUN_TIME = "60s"


def main() -> None:
    with open_bench() as bench:
        run = bench.sparring("tcp", Wire(delay_s=DELAY_S), USERS, *paced("4s..6s"), run_time=RUN_TIME)
        run.child.popen.wait()
        summary = run.summary()
        held_ms = [seconds * 1000 for seconds in run.server.held_s()]
    reported, cuts = summary["requests"]["shop.a"], quantiles(held_ms, n=100)
    print(f"{summary['verdict']}: {reported['count']:,} requests reported, {len(held_ms):,} served")
    for key, true_ms in (("p50", cuts[49]), ("p99", cuts[98]), ("max", max(held_ms))):
        seen_ms = reported[f"{key}_ms"]
        print(f"{key}: held {true_ms:.2f} ms, reported {seen_ms:.2f} ms, error {seen_ms - true_ms:+.2f} ms")


if __name__ == "__main__":
    main()
