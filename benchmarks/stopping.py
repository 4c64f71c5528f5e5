"""How long after an interrupt, or after its timeout, a query has returned and freed its memory."""

import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

import bowstring
from benchmarks import data

# Each query is stopped at each of these ages, to catch it in different phases.
AGES_SECONDS = (0.05, 0.3, 1, 2, 3)
MANY = "range(1000000000000) t(i)"
SOME = "(SELECT i, i * 2654435761 % 4294967296 AS h FROM range(40000000) t(i))"
QUERIES = {
    "cross_join": "SELECT sum(a + b) FROM range(1000000) a(a), range(1000000) b(b)",
    "unequal_join": "SELECT count(*) FROM range(1000000) a(a), range(1000000) b(b) WHERE a + b < 0",
    "recursion": """WITH RECURSIVE r(n) AS (SELECT 1::BIGINT UNION ALL SELECT n + 1 FROM r)
        SELECT max(n) FROM r""",
    "grouping": f"SELECT max(n) FROM (SELECT count(*) AS n FROM {MANY} GROUP BY 'key ' || i)",
    "hash_join": f"SELECT max(a.i + b.i) FROM {SOME} a JOIN {SOME} b USING (h)",
    "sort": f"SELECT sum(i) FROM (FROM {SOME} ORDER BY h::VARCHAR OFFSET 30000000)",
    "window": f"""SELECT sum(m) FROM (SELECT max(i) OVER (ORDER BY h ROWS 1000 PRECEDING) AS m
        FROM {SOME})""",
    "median": f"SELECT median(h), mode(h), count(DISTINCT h) FROM {SOME}",
    "long_strings": f"SELECT max(upper(reverse(repeat('é' || i, 10000)))) FROM {MANY}",
}


def latency(run: Callable[[], object], stop: Callable[[], None], age: float) -> float:
    """In seconds; zero if the query ended by itself."""

    def end_time() -> float:
        try:
            run()
        except Exception as error:
            if not any(word in str(error).lower() for word in ("interrupt", "cancel", "longer")):
                raise
            return time.perf_counter()
        return 0

    with ThreadPoolExecutor(1) as pool:
        start = time.perf_counter()
        ended = pool.submit(end_time)
        time.sleep(age)
        stop()
        return max(ended.result() - (start + age), 0)


def latencies(sql: str, age: float, threads: int) -> list[float]:
    ours = bowstring.SessionContext(threads=threads)
    timed = bowstring.SessionContext(threads=threads, timeout=f"{age * 1000:.0f}ms")
    peer = data.connect().execute(f"SET threads = {threads}")
    return [
        latency(lambda: ours.sql(sql).to_arrow(), ours.interrupt, age),
        latency(lambda: timed.sql(sql).to_arrow(), lambda: None, age),
        latency(lambda: peer.execute(sql).fetchall(), peer.interrupt, age),
    ]


def run(only: list[str] | None, threads: int) -> None:
    print(f"\nstopping at ages of {AGES_SECONDS} s, {threads} threads, the longest wait in ms")
    print(f"{'query':<14}{'interrupt':>11}{'timeout':>11}{'duckdb':>11}")
    for name in only or QUERIES:
        waits = zip(*(latencies(QUERIES[name], age, threads) for age in AGES_SECONDS), strict=True)
        print(f"{name:<14}" + "".join(f"{max(each) * 1000:11.0f}" for each in waits), flush=True)
