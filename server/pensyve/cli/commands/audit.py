from typing import Annotated

from typer import Exit, Option

from pensyve.cli.output import print_json, print_table, say
from pensyve.cli.running import AllProjects, AsJson, ask
from pensyve.models.fields import ID_PREFIX
from pensyve.models.trust import Audit, VerifyAudit


def command(
    verify: Annotated[bool, Option("--verify", help="Check the whole chain; exit with 1 if it is broken.")] = False,
    limit: Annotated[int | None, Option(help="How many entries, up to 1000; 50 if not given.")] = None,
    before: Annotated[int | None, Option(help="Only entries with a lower number.")] = None,
    all_projects: AllProjects = False,
    as_json: AsJson = False,
) -> None:
    """Show the log of changes, newest first. There is one log for all projects."""
    if verify:
        _verify(as_json)
        return
    log = ask(Audit, all_projects=all_projects, limit=limit, before=before)
    if as_json:
        print_json(log)
    elif log.entries:
        print_table(
            ["number", "time (UTC)", "id", "by", "change"],
            [
                (e.number, f"{e.at:%Y-%m-%d %H:%M}", (e.subject or "")[:ID_PREFIX], e.actor, e.action)
                for e in log.entries
            ],
        )
    else:
        say("No changes yet.")


def _verify(as_json: bool) -> None:
    verdict = ask(VerifyAudit)
    if as_json:
        print_json(verdict)
    elif verdict.valid:
        say(f"The audit log is intact: {verdict.entries:,} entries. Its last hash is {verdict.head or 'none'}.")
    else:
        say(f"The audit log is broken: {verdict.problem}. Compare the store with a backup.")
    if not verdict.valid:
        raise Exit(1)
