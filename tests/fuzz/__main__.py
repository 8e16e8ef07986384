"""Fuzz the parsers with atheris: `python -m tests.fuzz [--seconds 30] [TARGET...]`."""

import argparse
import ast
import itertools
import multiprocessing
import os
import re
import signal
import sys
import tempfile
import time
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["pensyve"]):
    from tests.fuzz.targets import SEEDS

SOURCE = Path(__file__).parents[2] / "server"
TARGETS = {target.__name__: target for target in SEEDS}
CPU_SECONDS = 4
MEMORY_MB = 1024
LONG = 64 * 1024
REPEAT = "\x1f"


class TooSlow(BaseException):
    """No handler in the product catches it."""


def expanded(data):
    """What stands between two REPEATs is written out to 64 KB, since a slow pattern shows only on a long text."""
    text = data.decode("utf-8", "replace")
    before, unit, after = [*text.split(REPEAT, 2), "", ""][:3]
    return before + unit * (LONG // len(unit)) + after if unit and text.count(REPEAT) > 1 else text


def dictionary():
    """The words and marks in the product's strings. Coverage cannot see inside a pattern to find them."""
    trees = (ast.parse(path.read_text(encoding="utf-8")) for path in SOURCE.rglob("*.py"))
    calls = (node for tree in trees for node in ast.walk(tree) if isinstance(node, ast.Call | ast.Match))
    strings = (node.value for call in calls for node in ast.walk(call) if isinstance(node, ast.Constant))
    words = {word for text in strings for word in re.findall(r"(?<!\\)[<\w][\w :<>/#=-]{1,24}", str(text), re.ASCII)}
    return "".join(f'"{word}"\n' for word in sorted(words))


def fuzz(target, seconds, folder):
    def too_slow(*_):
        raise TooSlow(f"one input took more than {CPU_SECONDS} CPU seconds")

    runs, until = itertools.count(), time.process_time() + seconds

    def run(data):
        if (count := next(runs)) and time.process_time() > until:
            print(f"{target.__name__}: {count:,} inputs passed", flush=True)
            os._exit(0)
        signal.setitimer(signal.ITIMER_VIRTUAL, CPU_SECONDS)
        target(expanded(data))

    signal.signal(signal.SIGVTALRM, too_slow)
    (corpus := folder / target.__name__).mkdir(exist_ok=True)
    (corpus / "seed").write_text(SEEDS[target], encoding="utf-8")
    (corpus / "long").write_text(f"<{REPEAT} {REPEAT}{SEEDS[target]}", encoding="utf-8")
    options = {"rss_limit_mb": MEMORY_MB, "max_len": 1024, "dict": folder / "dictionary"}
    options |= {"artifact_prefix": f"{corpus}-", "verbosity": 0}
    atheris.Setup([sys.argv[0], str(corpus), *(f"-{name}={value}" for name, value in options.items())], run)
    atheris.Fuzz()


def passes(target, seconds, folder):
    """libFuzzer ends its process, so each target has its own. A fork need not instrument the code again."""
    process = multiprocessing.get_context("fork").Process(target=fuzz, args=(target, seconds, folder))
    process.start()
    process.join()
    return process.exitcode == 0


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("targets", nargs="*", metavar="TARGET", help=", ".join(TARGETS))
    parser.add_argument("--seconds", type=int, default=30, help="of CPU time for each target")
    parser.add_argument("--folder", type=Path, help="keeps the corpus and the failing inputs between runs")
    given = parser.parse_args()
    if unknown := set(given.targets) - set(TARGETS):
        parser.error(f"no target is named {min(unknown)}; choose from {', '.join(TARGETS)}")
    folder = given.folder or Path(tempfile.mkdtemp(prefix="pensyve-fuzz-"))
    folder.mkdir(parents=True, exist_ok=True)
    if not (folder / "dictionary").exists():
        (folder / "dictionary").write_text(dictionary(), encoding="utf-8")
    failed = [name for name in given.targets or TARGETS if not passes(TARGETS[name], given.seconds, folder)]
    sys.exit(f"Failed: {', '.join(failed)}. The inputs are in {folder}" if failed else 0)


main()
