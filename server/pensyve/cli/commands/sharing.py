"""The commands that write memories to files: an export, skills, and the shared folder."""

import sys
from pathlib import Path
from typing import Annotated

from typer import Option

from pensyve.cli.output import print_json, say, warn
from pensyve.cli.running import AsJson, run
from pensyve.client import Client
from pensyve.transfer.export.export_file import export_lines
from pensyve.transfer.skills import write_skills
from pensyve.transfer.sync import sync
from pensyve.transfer.sync.folder import FOLDER


def export(
    skills: Annotated[
        Path | None, Option(metavar="DIR", help="Write this project's proven procedures there as skills instead.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Print the whole namespace as JSON Lines, which `pensyve import` restores."""
    if skills is None:
        run(_print_export)
        return
    report = run(lambda client: write_skills(client, skills))
    if as_json:
        print_json(report)
        return
    for path in report.skills:
        say(f"Wrote {path}")
    for memory_id, reason in report.skipped.items():
        say(f"Skipped {memory_id}: {reason}.")
    if not report.skills and not report.skipped:
        say("No procedure in this project has been used in two successful episodes yet.")


async def _print_export(client: Client) -> None:
    async for line in export_lines(client):
        sys.stdout.buffer.write(line.encode("utf-8"))
    sys.stdout.buffer.flush()


def sync_files(as_json: AsJson = False) -> None:
    """Share approved memories through .pensyve/memories in the repository, and take teammates' for review."""
    report = run(sync, model=True)
    if as_json:
        print_json(report)
        return
    lines = {
        f"Written to {FOLDER}, to commit": report.written,
        "Marked as removed there, to commit": report.removed,
        "Arrived, for `pensyve review`": report.arrived,
        "Removed by others, for `pensyve review`": report.removals,
        "Taken back before you reviewed them": report.withdrawn,
        "On other branches, to come with their merge": report.on_other_branches,
    }
    for line, count in lines.items():
        if count:
            say(f"{line}: {count:,}")
    if not any(lines.values()):
        say("Nothing to sync. Only approved memories are shared: see `pensyve review` and `pensyve approve ID`.")
    for name, reason in report.skipped.items():
        warn(f"skipped {FOLDER}/{name}: {reason}")
    warn(report.notice)
