"""The commands that tell of the store as a whole."""

from typing import Annotated

from typer import Exit, Option

from pensyve.cli.output import print_json, print_table, say
from pensyve.cli.running import AllProjects, AsJson, ask
from pensyve.models.audit import Audit, VerifyAudit
from pensyve.models.fields import ID_PREFIX
from pensyve.models.status import Stats, Status


def status(
    entity: Annotated[str | None, Option(help="Count only this entity's memories.")] = None,
    all_projects: AllProjects = False,
    as_json: AsJson = False,
) -> None:
    """Show the project, its counts and any problem."""
    report = ask(Status, all_projects=all_projects, entity=entity)
    if as_json:
        print_json(report)
        return
    stats = report.stats
    kinds = [
        f"{n:,} {kind}" for kind in ("semantic", "episodic", "procedural", "observation") if (n := getattr(stats, kind))
    ]
    counts = {
        "Memories": f"{stats.total_memories:,}" + (f" ({', '.join(kinds)})" if kinds else ""),
        "Entities": f"{stats.entities:,}",
        "To review": stats.pending_review,
        "Archived": stats.archived,
        "Pending vectors": stats.pending_vectors,
        "Injected": f"{stats.injected_characters:,} characters in {stats.injections:,} hook replies, over 90 days",
        "Extractor calls": stats.extractor_calls and f"{stats.extractor_calls:,} today",
    }
    # A gateway that cannot be reached has given no counts, and "Memories 0" would read as a loss.
    is_unknown = report.mode == "remote" and report.problems and stats == Stats()
    rows = {
        "Store": f"{report.mode}, namespace {report.namespace}",
        "Project": "all" if all_projects else report.project,
        **({} if is_unknown else counts),
        "Health": report.health,
    }
    shown = {name: value for name, value in rows.items() if value}
    for name, value in shown.items():
        say(f"{name:<{max(map(len, shown))}}   {value}")
    for problem in report.problems:
        say(f"Problem: {problem}")


def audit(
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
