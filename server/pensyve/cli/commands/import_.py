import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

from rich import progress as bars
from rich.console import Console
from typer import Argument, Option

from pensyve.cli.output import plain, print_json, say, warn
from pensyve.cli.running import AsJson, run
from pensyve.client import Client
from pensyve.errors import InvalidInput
from pensyve.transfer.encodings import STDIN
from pensyve.transfer.importer import OnProgress, import_files
from pensyve.transfer.report import Imported

_SECONDS_BETWEEN_LINES = 5
_NAMES_SHOWN = 10


def command(
    paths: Annotated[list[Path] | None, Argument(help="Files or folders; - reads standard input.")] = None,
    hosts: Annotated[bool, Option("--hosts", help="Find the hosts' transcripts and memory files.")] = False,
    git: Annotated[bool, Option("--git", help="Learn from this branch's reverts and explained commits.")] = False,
    part: Annotated[str | None, Option("--from", help="Which namespace or project of another tool's database.")] = None,
    dry_run: Annotated[bool, Option("--dry-run", help="Say what would be imported, and store nothing.")] = False,
    as_json: AsJson = False,
) -> None:
    """Import transcripts, Markdown, another memory tool's files, an export, or git's history."""
    if not (paths or hosts or git):
        raise InvalidInput("there is nothing to import; name files or folders, or give --hosts or --git")
    files = [STDIN if str(path) == "-" else path for path in paths or []]

    async def job(client: Client) -> Imported:
        with _progress() as progress:
            return await import_files(
                client, files, hosts=hosts, git=git, part=part, dry_run=dry_run, progress=progress
            )

    report = run(job, model=not dry_run)
    if not report.errors or len(files) > 1 or hosts or git:
        (print_json if as_json else _print)(report)
    if report.errors:
        raise InvalidInput(plain(". ".join(report.errors)))


def _print(report: Imported) -> None:
    verb = "Would import" if report.dry_run else "Imported"
    say(f"{verb} {report.imported:,} {'memory' if report.imported == 1 else 'memories'}; skipped {report.skipped:,}.")
    for reason, count in report.reasons.items():
        say(f"{count:>8,}  {reason}")
        if names := (report.skipped_files or {}).get(reason, [])[:_NAMES_SHOWN]:
            more = f" and {count - len(names):,} more, which --json names" if count > len(names) else ""
            say(f"{'':10}{', '.join(names)}{more}")
    for notice in report.notices or []:
        warn(notice)
    if report.redacted:
        warn(f"secrets were redacted: {', '.join(report.redacted)}")


@contextmanager
def _progress() -> Iterator[OnProgress]:
    """A bar on a terminal. Elsewhere, a line now and then."""
    if sys.stderr.isatty():
        name = bars.TextColumn("{task.description:.40}", markup=False)
        columns = (bars.BarColumn(), bars.TaskProgressColumn(), bars.TimeRemainingColumn(), name)
        with bars.Progress(*columns, console=Console(stderr=True), transient=True) as bar:
            task = bar.add_task("")
            yield lambda file, done, total: bar.update(task, description=plain(file), completed=done, total=total)
        return
    told_at = time.monotonic()

    def tell(file: str, done: int, total: int) -> None:
        nonlocal told_at
        if time.monotonic() - told_at >= _SECONDS_BETWEEN_LINES:
            told_at = time.monotonic()
            print(f"{done / max(total, 1):.0%} {plain(file)}", file=sys.stderr)

    yield tell
