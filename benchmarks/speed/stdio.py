"""What a conversation's server costs: recall, hooks and resident memory."""

import json
import random
import subprocess
import time
import uuid
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path

from benchmarks.speed import stores
from benchmarks.speed.builds import Bench, Build
from benchmarks.speed.timing import Row, Took, compared, cpu_seconds, in_turns, timed, with_children
from pensyve.embedding import DEFAULT_MODEL
from pensyve.embedding.model_files import locate
from pensyve.text.words import STOP_WORDS
from tests.support.product import Server

SMALL, LARGE, MILLION = 10_000, 100_000, 1_000_000
_QUERIES, _WARMING, _BLOCK, _WRITES = 300, 10, 10, 50
_SHORT_REST = 5

Call = Callable[[Server, str], object]


def recall(bench: Bench) -> Iterator[Row]:
    for size in (SMALL, LARGE):
        with _served(bench, bench.this, size) as this, _served(bench, bench.release, size) as release:
            for name, call in (("recall", _recall), ("prompt hook", _prompt)):
                contestants = {"this": _timing(this, call), "release": _timing(release, call)}
                times = in_turns(contestants, queries(bench), _BLOCK)
                yield from compared(f"{name} at {size:,}", *times.values(), "at most 0.6", (50, 95))
            new = random.sample(stores.corpus(bench.kept)[stores.DISTINCT :], bench.samples(_WRITES))
            contestants = {"this": _timing(this, _remember), "release": _timing(release, _remember)}
            yield from compared(f"remember at {size:,}", *in_turns(contestants, [t.content for t in new]).values())


def million(bench: Bench) -> Iterator[Row]:
    with _served(bench, bench.this, MILLION) as larger, _served(bench, bench.this, LARGE) as large:
        times = in_turns({"larger": _timing(larger, _recall), "large": _timing(large, _recall)}, queries(bench), _BLOCK)
    yield from compared(f"recall at {MILLION:,} against {LARGE:,}", *times.values(), "at most 2")


def quiet_hooks(bench: Bench) -> Iterator[Row]:
    """Through the launcher. Each file is new to the conversation, and nothing is tied to it."""
    with _served(bench, bench.this, SMALL, launcher=True) as server:

        def tool(event: str, name: str, given: Callable[[], dict[str, str]], **more: object) -> Callable[[str], Took]:
            def call(_: str) -> Took:
                fields = {"host": "claude", "tool_name": name, "tool_input": given(), "tool_use_id": "t", **more}
                return timed(partial(server.hook, event, session, **fields), with_children(server.process.pid))

            return call

        def new_file() -> dict[str, str]:
            file = server.cwd / f"module_{next(numbers)}.py"
            file.touch()
            return {"file_path": str(file)}

        def command() -> dict[str, str]:
            return {"command": f"pytest -q tests/test_{next(numbers)}.py"}

        session, numbers = str(uuid.uuid4()), iter(range(10**6))
        contestants = {
            "recall": _timing(server, _recall),
            "file hook": tool("PreToolUse", "Read", new_file),
            "hook before a command": tool("PreToolUse", "Bash", command),
            "hook after a command": tool("PostToolUse", "Bash", command, tool_response={"stdout": "3 passed"}),
        }
        times = in_turns(contestants, queries(bench), _BLOCK)
    recalls = times.pop("recall")
    for name, taken in times.items():
        yield from compared(f"quiet {name} against recall", taken, recalls, "at most 0.2")


def memory(bench: Bench) -> Iterator[Row]:
    with ExitStack() as stack:
        servers = [stack.enter_context(_served(bench, build, SMALL, launcher=True)) for build in bench.builds]
        families = [with_children(server.process.pid) for server in servers]
        started = (sum(map(cpu_seconds, pids)) * 1000 for pids in families)
        yield Row(f"a conversation's start and {_WARMING} recalls, CPU ms", *started)
        for query in queries(bench)[:50]:
            for server in servers:
                _recall(server, query)
        yield Row("resident MB, server", *(_resident(pids[1:]) for pids in families), "at most 0.7")
        yield Row("the same, less what all servers share", *(_resident(pids[1:], "RssAnon") for pids in families))
        yield Row("resident MB, launcher", *(_resident(pids[:1]) for pids in families))
    product = stores.with_store(bench, bench.this, SMALL)
    hurried = f"from pensyve.mcp import main, stdio; stdio._MODEL_KEPT = {_SHORT_REST}; main.main()"
    with Server([bench.this.bin / "python", "-c", hurried], product.project, product.env) as server:
        for query in queries(bench)[:50]:
            _recall(server, query)
        in_use = _resident([server.process.pid])
        time.sleep(2 * _SHORT_REST)
        yield Row("resident MB, an idle server against one in use", _resident([server.process.pid]), in_use)


def beside_mem0(bench: Bench) -> Iterator[Row]:
    """mem0 is in process, with no transport, which favours it."""
    files = locate(DEFAULT_MODEL, download=True, progress=False)
    job = {"folder": str(bench.kept / "mem0"), "graph": str(files.graph), "tokenizer": str(files.tokenizer)}
    job |= {"stop_words": sorted(STOP_WORDS), "texts": [text.content for text in stores.corpus(bench.kept)[:SMALL]]}
    command = ["uv", "run", "--quiet", "--script", Path(__file__).with_name("mem0_peer.py")]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, encoding="utf-8") as peer:

        def ask(message: object) -> str:
            print(json.dumps(message), file=peer.stdin, flush=True)
            return peer.stdout.readline()

        assert ask(job).strip() == "ready"
        with _served(bench, bench.this, SMALL) as server:
            contestants = {"this": _timing(server, _recall), "mem0": lambda query: Took(*json.loads(ask(query)))}
            times = in_turns(contestants, queries(bench)[::5], _BLOCK)
    yield from compared(f"recall at {SMALL:,} against mem0", *times.values(), "at most 0.1")


def queries(bench: Bench) -> list[str]:
    """Half are the coding projects' prompts, less their chatter. Half are phrases from the filler."""
    rng, half = random.Random(0), _QUERIES // 2
    typed = [p["text"] for project in stores.PROJECTS for p in project["prompts"] if p["type"] != "none-chatter"]
    filler = [text.content.split() for text in stores.corpus(bench.kept)[len(stores.LESSONS) : SMALL]]
    phrases = [" ".join(words[3:13]) for words in rng.sample([words for words in filler if len(words) > 12], half)]
    # A smaller sample keeps its share of the long ones, which decide p95.
    by_length, count = sorted(rng.sample(typed, half) + phrases, key=len), bench.samples(_QUERIES)
    return rng.sample([by_length[(2 * at + 1) * _QUERIES // (2 * count)] for at in range(count)], count)


@contextmanager
def _served(bench: Bench, build: Build, size: int, *, launcher: bool = False) -> Iterator[Server]:
    product = stores.with_store(bench, build, size)
    with Server(product.launcher(), product.project, product.env) if launcher else product.mcp() as server:
        for text in stores.LESSONS[:_WARMING]:
            _recall(server, text.content[:80])
        yield server


def _timing(server: Server, call: Call) -> Callable[[str], Took]:
    pids = with_children(server.process.pid)
    return lambda text: timed(partial(call, server, text), pids)


def _recall(server: Server, query: str) -> object:
    return server.recall_ids(query)


def _prompt(server: Server, prompt: str) -> object:
    return server.hook("UserPromptSubmit", str(uuid.uuid4()), prompt=prompt)


def _remember(server: Server, fact: str) -> object:
    return server.call("remember", entity="notes", fact=fact)


def _resident(pids: list[int], kind: str = "VmRSS") -> float:
    lines = (line.split() for pid in pids for line in Path(f"/proc/{pid}/status").read_text("utf-8").splitlines())
    return sum(int(words[1]) for words in lines if words[0] == f"{kind}:") * 1024 / 1e6
