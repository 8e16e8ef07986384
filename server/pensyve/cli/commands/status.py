from typing import Annotated

from typer import Option

from pensyve.cli.output import print_json, print_table, say
from pensyve.cli.running import AllProjects, AsJson, ask
from pensyve.models.reads import Status


def command(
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
    rows = {
        "Store": f"{report.mode}, namespace {report.namespace}",
        "Project": "all" if all_projects else report.project,
        "Memories": f"{stats.total_memories:,}" + (f" ({', '.join(kinds)})" if kinds else ""),
        "Entities": f"{stats.entities:,}",
        "To review": stats.pending_review,
        "Archived": stats.archived,
        "Pending vectors": stats.pending_vectors,
        "Injected": f"{stats.injected_characters:,} characters in {stats.injections:,} hook replies, over 90 days",
        "Health": report.health,
    }
    print_table(["", ""], [row for row in rows.items() if row[1]])
    for problem in report.problems:
        say(f"Problem: {problem}")
