"""Whether 15,000 robots in one process cost ten times what 1,500 do, at one request each per 5 s."""

from generator.bench import MB, TCP, await_users, meter, open_bench, paced

SIZES = (1500, 15_000)
RUN_TIME = "70s"
MEASURE_S = 30


def measure(users: int) -> tuple[float, float]:
    """Requests per CPU-second and bytes per robot. Each size has the core to itself, as a real run would."""
    with open_bench() as bench:
        empty = bench.sparring("tcp", TCP, 1, *paced("1h"))
        await_users([empty])
        run = bench.sparring("tcp", TCP, users, *paced("4s..6s"), run_time=RUN_TIME)
        await_users([run])
        rate = meter([run], MEASURE_S)[0].per_cpu_s
        size = run.rss()
        each = (size - empty.rss()) / users
        run.child.popen.wait()
        summary = run.summary()
    print(
        f"{users:6,} robots: {summary['verdict']} {summary['reasons'] or ''} "
        f"{1e6 / rate:.0f} µs of CPU a request, {size / MB:.0f} MB, {each / 1024:.1f} KB a robot"
    )
    return rate, each


def main() -> None:
    (few_rate, few_size), (many_rate, many_size) = map(measure, SIZES)
    print(
        f"Per robot: {few_rate / many_rate:.2f} times the time, {many_size / few_size:.2f} times the memory"
    )


if __name__ == "__main__":
    main()
