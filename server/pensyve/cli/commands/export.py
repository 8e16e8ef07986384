import sys
from pathlib import Path
from typing import Annotated

from typer import Option

from pensyve.cli.output import print_json, say
from pensyve.cli.running import AsJson, run
from pensyve.client import Client
from pensyve.transfer.export_file import export_lines
from pensyve.transfer.skills import write_skills


def command(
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
