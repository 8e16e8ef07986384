from pathlib import Path
from typing import Annotated

import anyio
from rich.text import Text
from typer import Exit, Option

from pensyve.cli.checks import Finding, examine
from pensyve.cli.output import print_json, print_table, say
from pensyve.cli.running import AsJson
from pensyve.config import find_home
from pensyve.problems import Problems


def command(
    clear: Annotated[bool, Option("--clear", help="First drop the record of recent failures.")] = False,
    as_json: AsJson = False,
) -> None:
    """Check the store, the model, the hosts and the gateway, and say how to mend each. Exits with 1 on a fault."""
    if clear:
        Problems(find_home()).clear()
    findings = anyio.run(examine, Path.cwd())
    healthy = all(finding.ok for finding in findings)
    if as_json:
        print_json({"ok": healthy, "checks": [finding.public() for finding in findings]})
    else:
        print_table(["", "", ""], [(_mark(finding), finding.check, finding.detail) for finding in findings])
        # Outside the table, so that a command can be copied whole.
        for fix, check in {finding.fix: finding.check for finding in findings if finding.fix}.items():
            say(f"\nTo mend ({check}): {fix}")
    raise Exit(0 if healthy else 1)


def _mark(finding: Finding) -> Text:
    return Text("ok", "green") if finding.ok else Text("FAULT", "bold red")
