"""A bounded load on two gateways and one Postgres, all on loopback, through a killed gateway and a crashed database.

    uv run python -m benchmarks.load [--seconds N] [--profile]

Exits with 1 if an acknowledged write is lost or doubled, or a reply holds another tenant's memory.
Needs Linux, and initdb on PATH.
"""

import argparse
import itertools
import json
import os
import pstats
import random
import statistics
import subprocess
import sys
import tempfile
import time
import uuid
from collections import Counter
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import anyio
import httpx

from benchmarks import filler, tenants
from tests.support.cluster import Cluster, free_port

CLIENTS = 32
MIX = {"recall": 70, "remember": 15, "observe": 15}
PATIENCE = 120
WARM_UP = 400
"""Requests before the clock starts. A gateway first loads its model and opens its connections."""
THIS_BUILD = Path(sys.executable).parent


class Gateway:
    def __init__(self, folder: Path, url: str, programs: Path, profile: Path | None = None) -> None:
        port = free_port()
        self.address, self.log = f"http://127.0.0.1:{port}", folder / f"gateway-{port}.log"
        # The limit is on, so that counting is paid for, and too high to be met.
        self._env = tenants.environment(folder, url) | {"PENSYVE_RATE_LIMIT": "1000000"}
        profiler = ["-m", "cProfile", "-o", str(profile)] if profile else []
        self._command = [programs / "python", *profiler, programs / "pensyve", "serve", f"--port={port}"]

    def start(self) -> None:
        with self.log.open("ab") as log:
            self.process = subprocess.Popen(self._command, env=self._env, stderr=log)

    def stop(self) -> None:
        self.process.terminate()
        self.process.wait(60)

    async def ready(self) -> None:
        async with httpx.AsyncClient(trust_env=False) as http:
            while self.process.poll() is None:
                with suppress(httpx.TransportError):
                    if (await http.get(f"{self.address}/v1/ready")).is_success:
                        return
                await anyio.sleep(0.2)
        raise SystemExit(self.log.read_text(encoding="utf-8"))


class Call(NamedTuple):
    kind: str
    namespace: str
    sent: dict
    reply: dict
    ended: float
    seconds: float
    """From the first try to the answer."""


@dataclass
class Traffic:
    """Clients that each send a request as soon as the last is answered, and retry on the other gateway."""

    gateways: list[Gateway]
    texts: list[filler.Text]
    calls: list[Call] = field(default_factory=list)
    retries: Counter[str] = field(default_factory=Counter)
    running: bool = True

    async def client(self, number: int, namespace: str, key: str) -> None:
        rng = random.Random(number)
        turns = itertools.cycle(self.gateways[number % 2 :] + self.gateways[: number % 2])
        headers = {"Authorization": f"Bearer {key}"}
        async with httpx.AsyncClient(headers=headers, timeout=60, trust_env=False, verify=False) as http:
            while self.running:
                [kind] = rng.choices(list(MIX), list(MIX.values()))
                body, once = self._body(kind, rng), {"Idempotency-Key": str(uuid.uuid4())}
                started = time.monotonic()
                while not (reply := await self._try(http, f"{next(turns).address}/v1/{kind}", body, once)):
                    if time.monotonic() > started + PATIENCE:
                        raise TimeoutError(f"no gateway answered for {PATIENCE} s")
                    await anyio.sleep(0.05)
                self.calls.append(Call(kind, namespace, body, reply, time.monotonic(), time.monotonic() - started))

    async def _try(self, http: httpx.AsyncClient, url: str, body: dict, headers: dict) -> dict | None:
        try:
            response = await http.post(url, json=body, headers=headers)
        except httpx.TransportError:
            self.retries["no answer"] += 1
            return None
        if response.status_code == 503:
            self.retries["503"] += 1
            return None
        return response.raise_for_status().json()

    def _body(self, kind: str, rng: random.Random) -> dict:
        text = rng.choice(self.texts)
        if kind == "recall":
            return {"query": query_for(text), "limit": 10}
        fresh = f"Note {uuid.uuid4().int % 10**12}: {text.content}"
        if kind == "remember":
            return {"entity": text.entity, "fact": fresh}
        return {"about_entity": text.entity, "content": fresh}


def query_for(text: filler.Text) -> str:
    return " ".join(text.content.split()[-10:])


def speed(calls: list[Call], start: float, end: float) -> dict:
    within = [call for call in calls if start <= call.ended < end]
    figures: dict = {"requests_a_second": round(len(within) / (end - start), 1)}
    for kind in MIX:
        cuts = statistics.quantiles([call.seconds * 1000 for call in within if call.kind == kind], n=20)
        figures[kind] = {"p50_ms": round(cuts[9]), "p95_ms": round(cuts[18])}
    return figures


def faults(cluster: Cluster, database: str, calls: list[Call], seeded: int) -> dict[str, int]:
    """Checked against the tables, as a superuser. A repeat would merge, so the audit log is what shows it."""
    homes = dict(cluster.sql(database, "SELECT id, namespace FROM memories"))
    query = "SELECT subject, count(*) FROM audit WHERE action IN ('create', 'reinforce') GROUP BY subject"
    applied = dict(cluster.sql(database, query))
    writes = [call for call in calls if call.kind != "recall"]
    shown = [(call, memory) for call in calls for memory in call.reply.get("memories", call.reply.get("conflicts", []))]
    return {
        "lost": sum(homes.get(call.reply["id"]) != call.namespace for call in writes),
        "doubled": sum(applied.get(call.reply["id"], 0) > 1 for call in writes),
        "unaccounted_rows": len(homes) - seeded - len(writes),
        "across_namespaces": sum(homes.get(memory["id"]) != call.namespace for call, memory in shown),
        "empty_recalls": sum(not call.reply["memories"] for call in calls if call.kind == "recall"),
    }


def cpu_seconds(cluster: Cluster, gateways: list[Gateway]) -> Counter[str]:
    """So far. A backend that has ended counts with the postmaster."""

    def spent(pid: int | str) -> float:
        with suppress(OSError):
            fields = Path(f"/proc/{pid}/stat").read_text(encoding="utf-8").rpartition(")")[2].split()
            return sum(map(int, fields[11:15])) / os.sysconf("SC_CLK_TCK")
        return 0

    postmaster = (cluster.folder / "data/postmaster.pid").read_text(encoding="utf-8").split()[0]
    backends = [pid for (pid,) in cluster.sql("postgres", "SELECT pid FROM pg_stat_activity")]
    return Counter(
        gateways=sum(spent(gateway.process.pid) for gateway in gateways),
        postgres=sum(map(spent, [postmaster, *backends])),
        clients=time.process_time(),
    )


async def drive(cluster: Cluster, traffic: Traffic, keys: list[tuple[str, str]], seconds: float) -> dict:
    """Steady for the first half. Then a gateway is killed, Postgres crashes and recovers, and the gateway returns."""
    gateways = traffic.gateways
    for gateway in gateways:
        await gateway.ready()
    async with anyio.create_task_group() as clients:
        for number, (namespace, key) in enumerate(keys):
            clients.start_soon(traffic.client, number, namespace, key)
        while len(traffic.calls) < WARM_UP:
            await anyio.sleep(0.5)
        start, cpu, warm_up = time.monotonic(), cpu_seconds(cluster, gateways), len(traffic.calls)
        await anyio.sleep(seconds / 2)
        middle, cpu, steady = time.monotonic(), cpu_seconds(cluster, gateways) - cpu, len(traffic.calls) - warm_up
        gateways[1].process.kill()
        gateways[1].process.wait()
        await anyio.sleep(seconds / 10)
        await anyio.to_thread.run_sync(cluster.stop)
        await anyio.to_thread.run_sync(cluster.start)
        await anyio.sleep(seconds / 10)
        gateways[1].start()
        await anyio.sleep(seconds * 0.3)
        traffic.running, end = False, time.monotonic()
    answers = sorted(call.ended for call in traffic.calls)
    return {
        "steady": speed(traffic.calls, start, middle),
        "cpu_ms_a_request": {name: round(1000 * used / steady, 1) for name, used in cpu.items()},
        "through_failures": speed(traffic.calls, middle, end),
        "longest_silence_s": round(max(b - a for a, b in itertools.pairwise(answers)), 1),
        "calls": Counter(call.kind for call in traffic.calls),
        "retries": traffic.retries,
    }


def measure(
    cluster: Cluster, database: str, texts: list[filler.Text], seconds: float, programs: Path, profile: bool = False
) -> dict:
    [(seeded,)] = cluster.sql(database, "SELECT count(*) FROM memories")
    if profile:
        cluster.sql(database, "CREATE EXTENSION pg_stat_statements; SELECT pg_stat_statements_reset()")
    with tempfile.TemporaryDirectory() as scratch, ExitStack() as running:
        folder, url = Path(scratch), cluster.url(database)
        keys = tenants.keys(cluster, database, CLIENTS)
        first = Gateway(folder, url, programs, folder / "profile" if profile else None)
        traffic = Traffic([first, Gateway(folder, url, programs)], texts)
        for gateway in traffic.gateways:
            gateway.start()
            running.callback(gateway.stop)
        figures = anyio.run(drive, cluster, traffic, keys, seconds)
        running.close()
        if profile:
            print_profile(cluster, database, folder / "profile")
    return {"memories": seeded, **figures, "faults": faults(cluster, database, traffic.calls, seeded)}


def print_profile(cluster: Cluster, database: str, file: Path) -> None:
    """One gateway's functions, and Postgres's statements."""
    pstats.Stats(str(file), stream=sys.stderr).sort_stats("tottime").print_stats(30)
    query = "SELECT calls, total_plan_time, total_exec_time, query FROM pg_stat_statements"
    for calls, planning, running, text in sorted(cluster.sql(database, query), key=lambda row: -row[1] - row[2])[:20]:
        statement = " ".join(text.split())[:140]
        print(f"{calls:6} calls, planning {planning:6.0f} ms, running {running:6.0f} ms: {statement}", file=sys.stderr)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--seconds", type=float, default=120)
    parser.add_argument("--profile", action="store_true", help="print where the time goes, which slows the run")
    options = parser.parse_args()
    tracking = {"shared_preload_libraries": "pg_stat_statements", "pg_stat_statements.track_planning": "on"}
    with Cluster(shared_buffers="1GB", **tracking if options.profile else {}) as cluster:
        texts = tenants.texts()
        database = tenants.seeded(cluster, THIS_BUILD, texts)
        figures = measure(cluster, database, texts, options.seconds, THIS_BUILD, options.profile)
    print(json.dumps(figures, indent=2))
    sys.exit(any(figures["faults"].values()))


if __name__ == "__main__":
    main()
