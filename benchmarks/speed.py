"""Speed and size over stdio, as ratios from one run.

    uv run --group benchmarks python -m benchmarks.speed [--stores DIR]

Contestants take turns at short blocks of queries: each runs warm, and a busy spell costs them all alike. Needs Linux.
"""

import argparse
import json
import os
import random
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
import uuid
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path

import anyio

from benchmarks import filler, stores
from pensyve.embedding import DEFAULT_MODEL, Embedder
from pensyve.embedding.model_files import locate
from pensyve.text.words import STOP_WORDS
from tests.support.product import Product, Server

ROOT = Path(__file__).parent.parent
QUERIES, BLOCK, WRITES, STARTS = 300, 30, 150, 9


def timed(job: Callable[[], object]) -> float:
    started = time.perf_counter()
    job()
    return time.perf_counter() - started


def prompts(corpus: list[filler.Text]) -> list[str]:
    """Half are the coding projects' prompts, less their chatter. Half are the filler's phrases, of common words."""
    rng = random.Random(0)
    typed = [p["text"] for project in stores.PROJECTS for p in project["prompts"] if p["type"] != "none-chatter"]
    phrases = [" ".join(text.content.split()[3:13]) for text in rng.sample(corpus[len(stores.LESSONS) :], QUERIES // 2)]
    return rng.sample(rng.sample(typed, QUERIES // 2) + phrases, QUERIES)


@contextmanager
def mem0(folder: Path, corpus: list[filler.Text]) -> Iterator[Callable[[str], float]]:
    """In process, with no transport: the comparison favours mem0."""
    files = locate(DEFAULT_MODEL, download=True, progress=False)
    job = {"folder": str(folder), "graph": str(files.graph), "tokenizer": str(files.tokenizer)}
    job |= {"stop_words": sorted(STOP_WORDS), "texts": [text.content for text in corpus]}
    command = ["uv", "run", "--quiet", "--script", ROOT / "benchmarks/mem0_peer.py"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, encoding="utf-8") as peer:

        def ask(message: object) -> str:
            print(json.dumps(message), file=peer.stdin, flush=True)
            return peer.stdout.readline()

        assert ask(job).strip() == "ready"
        yield lambda query: float(ask(query))


def launcher_start(product: Product) -> float:
    """From the host's own command line to the answer to tools/list."""
    entry = json.loads((ROOT / "plugin/codex.mcp.json").read_bytes())["mcpServers"]["pensyve"]
    started = time.perf_counter()
    with Server([entry["command"], *entry["args"]], ROOT, product.env) as server:
        server.request("tools/list")
        return time.perf_counter() - started


def process_status(server: Server) -> tuple[float, int]:
    """Peak resident megabytes, and CPU ticks used."""
    proc = Path(f"/proc/{server.process.pid}")
    peak = next(line for line in (proc / "status").read_text("utf-8").splitlines() if line.startswith("VmHWM"))
    times = (proc / "stat").read_text("utf-8").rpartition(")")[2].split()[11:13]
    return int(peak.split()[1]) * 1024 / 1e6, sum(map(int, times))


def measure(kept: Path, scratch: Path, sizes: list[int], peers: bool) -> dict[str, float]:
    corpus = stores.corpus(kept, sizes[-1] + WRITES)
    homes = stores.filled(kept, corpus, sizes)
    embedder, queries, seconds = Embedder(), prompts(corpus[: sizes[-1]]), defaultdict(list)
    with ExitStack() as stack:
        servers = {}
        for size, home in homes.items():
            product = Product(scratch / str(size))
            shutil.copytree(home, product.home)
            # The project comes from git on each call, as it does for users.
            anyio.run(stores.move_to_project, product.home, product.cli("status")["project"])
            product.cli("consolidate")
            servers[size] = stack.enter_context(product.mcp())
        peer = stack.enter_context(mem0(kept / "mem0", corpus[: sizes[1]])) if peers else None
        os.sync()
        for server in servers.values():
            for query in queries[:20]:
                server.recall_ids(f"warm {query}")
        contestants = {"embedding": lambda query: timed(partial(embedder.queries, [query]))}
        for size, server in servers.items():
            contestants[f"recall {size}"] = lambda query, server=server: timed(partial(server.recall_ids, query))
            contestants[f"hook {size}"] = lambda query, server=server: timed(
                partial(server.hook, "UserPromptSubmit", str(uuid.uuid4()), prompt=query)
            )
        for start in range(0, QUERIES, BLOCK):
            block = queries[start : start + BLOCK]
            for name, contestant in contestants.items():
                seconds[name] += map(contestant, block)
            if peer:
                seconds["mem0"] += map(peer, block[::5])
        for text in corpus[sizes[-1] :]:
            for size, server in servers.items():
                seconds[f"write {size}"].append(
                    timed(partial(server.call, "remember", entity=text.entity, fact=text.content))
                )
        time.sleep(2)
        megabytes, ticks = process_status(servers[sizes[-1]])
        time.sleep(5)
        figures = {"peak MB": megabytes, "idle CPU ticks in 5 s": process_status(servers[sizes[-1]])[1] - ticks}
    if peers:
        launched = Product(scratch / "launcher")
        subprocess.run([sys.executable, ROOT / "plugin/launch.py", "install"], env=launched.env, check=True)
        for _ in range(STARTS):
            seconds["launcher"].append(launcher_start(launched))
            seconds["import"].append(
                timed(partial(subprocess.run, [sys.executable, "-c", "import mcp.server"], check=True))
            )
    figures["mean characters"] = statistics.fmean(len(text.content) for text in corpus)
    figures["disk KB a memory"] = (homes[sizes[-1]] / "memory.db").stat().st_size / sizes[-1] / 1000
    figures |= {f"{name} p50 ms": statistics.median(times) * 1000 for name, times in seconds.items()}
    return figures | {
        f"{n} p95 ms": statistics.quantiles(t, n=20)[-1] * 1000 for n, t in seconds.items() if len(t) > 50
    }


def ratios(sizes: list[int]) -> Iterator[tuple[str, str, str]]:
    small, middle, large = sizes
    for call in ("recall", "hook"):
        yield f"{call} {middle}", "embedding", "at most 6"
        yield "mem0", f"{call} {middle}", "at least 10"
        yield f"{call} {middle}", f"{call} {small}", "at most 2"
        yield f"{call} {large}", f"{call} {middle}", "at most 3"
    yield f"write {large}", f"write {small}", "at most 1.5"
    yield "launcher", "import", "at most 0.2"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--stores", type=Path, help="keep the filled stores here, and use them again")
    parser.add_argument("--sizes", type=int, nargs=3, default=[1_000, 10_000, 100_000])
    parser.add_argument("--no-peers", action="store_true", help="leave out mem0 and the launcher")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        kept = (options.stores or Path(scratch) / "stores").absolute()
        figures = measure(kept, Path(scratch), options.sizes, not options.no_peers)
    for name, value in figures.items():
        print(f"{name:32} {value:9.2f}")
    for over, under, target in ratios(options.sizes):
        if f"{over} p50 ms" in figures:
            print(f"{over + ' / ' + under:32} {figures[f'{over} p50 ms'] / figures[f'{under} p50 ms']:9.2f}   {target}")


if __name__ == "__main__":
    main()
