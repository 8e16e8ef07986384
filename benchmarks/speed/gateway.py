"""What a gateway and its Postgres cost together. Needs initdb and pgbouncer on PATH."""

import itertools
import json
import random
import shutil
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import NamedTuple

import anyio
import httpx

from benchmarks import load, tenants
from benchmarks.filler import Text
from benchmarks.speed.builds import Bench, Build
from benchmarks.speed.kept_cluster import KeptCluster
from benchmarks.speed.timing import Row, Took, compared, in_turns, timed
from tests.support.cluster import Cluster

_QUERIES, _WARMING, _BLOCK = 400, 60, 20
_LOAD_SECONDS = 60
_MILLION = 10 * tenants.TEAMS


class Site(NamedTuple):
    cluster: KeptCluster
    texts: list[Text]
    this: str
    release: str
    """Each build's database. They hold the same memories."""


def measure(bench: Bench) -> Iterator[Row]:
    with _site(bench) as site:
        yield from recall(bench, site)
        yield from throughput(bench, site)


def million(bench: Bench) -> Iterator[Row]:
    with _site(bench) as site:
        cluster = site.cluster
        larger = cluster.kept("million", lambda: tenants.grow(cluster, cluster.database(site.this), _MILLION))
        tenants.migrate(cluster, larger, bench.this.bin)
        with (
            _served(bench, cluster, bench.this, larger, False, _MILLION) as many,
            _served(bench, cluster, bench.this, site.this, False) as few,
        ):
            times = _asked(bench, site.texts, many, few)
        yield from compared("gateway at 1,000,000 against 100,000", *times, "at most 2")


@contextmanager
def _site(bench: Bench) -> Iterator[Site]:
    """The load test writes, so each run works on copies."""
    file = bench.kept / "tenant-texts.json"
    with KeptCluster(bench.kept / "postgres") as cluster:
        if not file.exists():
            file.write_text(json.dumps(tenants.texts()), encoding="utf-8")
        texts = [Text(*text) for text in json.loads(file.read_text(encoding="utf-8"))]
        seeded = cluster.kept("release", lambda: tenants.seeded(cluster, bench.release.bin, texts))
        release, this = cluster.database(seeded), cluster.database(seeded)
        tenants.migrate(cluster, this, bench.this.bin)
        for database in (release, this):
            tenants.settle(cluster, database)
        yield Site(cluster, texts, this, release)


def recall(bench: Bench, site: Site) -> Iterator[Row]:
    for name, pooled in (("gateway recall", False), ("behind PgBouncer", True)):
        with (
            _served(bench, site.cluster, bench.this, site.this, pooled) as this,
            _served(bench, site.cluster, bench.release, site.release, pooled) as release,
        ):
            times = _asked(bench, site.texts, this, release)
        means = (sum(took.cpu for took in each) / len(each) for each in times)
        yield Row(f"{name}, CPU ms, mean", *means, "at most 0.5")
        yield from compared(name, *times, "at most 0.5")


def throughput(bench: Bench, site: Site) -> Iterator[Row]:
    """The load test, with its failures, for one build and then the other."""
    runs = [
        load.measure(site.cluster, database, site.texts, _LOAD_SECONDS * bench.share, build.bin)
        for build, database in ((bench.this, site.this), (bench.release, site.release))
    ]
    if any(count for run in runs for count in run["faults"].values()):
        raise SystemExit(f"the load test found faults, in this build and the release: {[r['faults'] for r in runs]}")
    yield Row("load test, requests a second", *(run["steady"]["requests_a_second"] for run in runs), "at least 2")
    by_cpu = (1000 / sum(run["cpu_ms_a_request"].values()) for run in runs)
    yield Row("load test, requests a CPU second", *by_cpu, "at least 2")


class _Caller:
    """Asks each tenant in turn, with a named key, and counts the CPU of all that serves it."""

    def __init__(self, http: httpx.Client, keys: list[str], pids: list[int], cluster: Cluster, database: str) -> None:
        self._http, self._keys, self._pids = http, itertools.cycle(keys), pids
        self._cluster, self._database, self._tenants = cluster, database, len(keys)

    def warm_up(self, queries: Sequence[str]) -> None:
        for query in itertools.islice(itertools.cycle(queries), max(len(queries), self._tenants)):
            self._recall(query)
        backends = "SELECT pid FROM pg_stat_activity WHERE datname = %s AND application_name = 'pensyve'"
        self._pids += [pid for (pid,) in self._cluster.sql("postgres", backends, [self._database])]

    def __call__(self, query: str) -> Took:
        return timed(lambda: self._recall(query), self._pids)

    def _recall(self, query: str) -> None:
        headers = {"Authorization": f"Bearer {next(self._keys)}"}
        reply = self._http.post("/v1/recall", json={"query": query, "limit": 10}, headers=headers)
        assert reply.raise_for_status().json()["memories"] and not reply.json().get("notice"), reply.text


def _asked(bench: Bench, texts: list[Text], *callers: _Caller) -> list[list[Took]]:
    queries = [load.query_for(text) for text in random.Random(0).sample(texts, _WARMING + bench.samples(_QUERIES))]
    for caller in callers:
        caller.warm_up(queries[:_WARMING])
    return list(in_turns({str(at): caller for at, caller in enumerate(callers)}, queries[_WARMING:], _BLOCK).values())


@contextmanager
def _served(
    bench: Bench, cluster: Cluster, build: Build, database: str, pooled: bool, count: int = tenants.TEAMS
) -> Iterator[_Caller]:
    with ExitStack() as running:
        port, pids = None, []
        if pooled:
            port = running.enter_context(cluster.pgbouncer(shutil.which("pgbouncer"), pool_size=20))
            pids.append(int((cluster.folder / f"pgbouncer-{port}.pid").read_text(encoding="utf-8")))
        keys = [key for _, key in tenants.keys(cluster, database, count, count)]
        gateway = load.Gateway(bench.scratch, cluster.url(database, port=port), build.bin)
        gateway.start()
        running.callback(gateway.stop)
        anyio.run(gateway.ready)
        http = running.enter_context(httpx.Client(base_url=gateway.address, timeout=120, trust_env=False, verify=False))
        yield _Caller(http, keys, [*pids, gateway.process.pid], cluster, database)
