"""What a process costs that starts cold: the SessionStart hook, the commands that need no model, and an import."""

import json
import re
import shutil
import subprocess
import uuid
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from benchmarks.speed import stores
from benchmarks.speed.builds import Bench, Installed
from benchmarks.speed.stdio import SMALL
from benchmarks.speed.timing import Row, Took, compared, in_turns, timed
from tests.capture.transcripts import Claude

_STARTS = 9
_PAST = 4_000
_COMMANDS = (["status"], ["inspect"], ["audit"], ["review", "--json"])
_CONVERSATIONS, _EXCHANGES = 40, 10


def session_start(bench: Bench) -> Iterator[Row]:
    this, release = (stores.with_store(bench, build, SMALL) for build in bench.builds)
    times = _after_warming(bench, {"this": _starter(this), "release": _starter(release)})
    yield from compared("SessionStart command hook", *times.values(), "at most 0.35")
    new, used = bench.installed(bench.this), _with_past(bench)
    times = _after_warming(bench, {"used": _starter(used), "new": _starter(new)})
    yield from compared(f"the same, {_PAST:,} past conversations against none", *times.values(), "about 1")


def without_model(bench: Bench) -> Iterator[Row]:
    products = [stores.with_store(bench, build, SMALL) for build in bench.builds]
    for arguments in _COMMANDS:
        times = _after_warming(bench, {each.build.name: partial(_run, each, *arguments) for each in products})
        yield from compared(f"pensyve {arguments[0]}", *times.values(), "at most 0.4")


def import_hosts(bench: Bench) -> Iterator[Row]:
    """A prompt is one paragraph of the filler and its answer four, with a command and an edit between them."""
    taken: dict[str, list[Took]] = {build.name: [] for build in bench.builds}
    conversations = bench.samples(_CONVERSATIONS)
    for build in (*bench.builds, *reversed(bench.builds)):
        product = bench.installed(build)
        prose = (text.content for text in stores.corpus(bench.kept)[len(stores.LESSONS) :])
        for _ in range(conversations):
            transcript = Claude(_transcripts(product), product.project)
            for _ in range(_EXCHANGES):
                transcript.prompt(next(prose)).run("make test", "ok\n" * 200).edit("app.py", "old", "new")
                transcript.answer("\n\n".join(next(prose) for _ in range(4)))
        _run(product, "import", "--hosts", "--dry-run")
        taken[build.name].append(timed(partial(_run, product, "import", "--hosts")))
    turns = 2 * _EXCHANGES * conversations
    for clock, name in enumerate(("CPU", "wall")):
        rates = (turns * 1000 / min(took[clock] for took in times) for times in taken.values())
        yield Row(f"import --hosts, turns a {name} second", *rates, "at least 2")


def _after_warming(bench: Bench, jobs: dict[str, Callable[[], object]]) -> dict[str, list[Took]]:
    """The first run writes Python's bytecode, as an install does."""
    for job in jobs.values():
        job()
    return in_turns({name: lambda _, job=job: timed(job) for name, job in jobs.items()}, range(bench.samples(_STARTS)))


def _run(product: Installed, *arguments: str) -> None:
    done = product.run(*arguments)
    assert done.returncode == 0, done.stderr


def _starter(product: Installed) -> Callable[[], None]:
    manifest = json.loads((product.build.plugin / "hooks/hooks.json").read_bytes())
    line = manifest["hooks"]["SessionStart"][0]["hooks"][0]["command"]
    command = [*product.launcher(), *re.split("[|;]", line.partition('launch.py"')[2])[0].split()]

    def start() -> None:
        transcript = Claude(_transcripts(product), product.project)
        event = {"hook_event_name": "SessionStart", "source": "startup", "session_id": transcript.session}
        event |= {"cwd": str(product.project), "transcript_path": str(transcript.path)}
        reply = subprocess.check_output(command, input=json.dumps(event), env=product.env, text=True)
        assert "additionalContext" in reply, reply

    return start


def _with_past(bench: Bench) -> Installed:
    """One conversation goes through the hooks, and the files that it leaves in the home are copied."""
    product = bench.installed(bench.this)
    transcript = Claude(_transcripts(product), product.project).prompt("ok")
    for event in ("SessionStart", "Stop"):
        product.hook(event, transcript.session, host="claude", transcript_path=str(transcript.path))
    for file in [*product.home.glob("conversations/*.json"), *product.home.glob("transcripts/*/*.json")]:
        for _ in range(_PAST):
            shutil.copy(file, file.with_stem(uuid.uuid4().hex))
    return product


def _transcripts(product: Installed) -> Path:
    folder = Path(product.env["CLAUDE_CONFIG_DIR"]) / "projects/project"
    folder.mkdir(parents=True, exist_ok=True)
    return folder
