"""`pensyve log`: recent work, by conversation."""

import textwrap
from typing import Annotated

from typer import Option

from pensyve.cli.output import print_json, say
from pensyve.cli.running import AllProjects, AsJson, ask
from pensyve.models.fields import ID_PREFIX
from pensyve.models.work import Handover, RecentWork
from pensyve.note_format import work_facts
from pensyve.text.excerpts import excerpt

_TURN_ROOM = 280
_WIDTH = 100


def command(
    since: Annotated[str | None, Option(help="Only conversations that were active from then on.")] = None,
    limit: Annotated[int | None, Option(help="How many, up to 100; 10 if not given, or 100 with --since.")] = None,
    all_projects: AllProjects = False,
    as_json: AsJson = False,
) -> None:
    """Show recent work by conversation, newest first."""
    log = ask(RecentWork, all_projects=all_projects, since=since, limit=100 if since and limit is None else limit)
    if as_json:
        print_json(log)
    elif log.conversations:
        more = ["There are earlier conversations: raise --limit."] * log.more
        say("\n\n".join([*map(_entry, log.conversations), *more]))
    else:
        say("No work is recorded here for that time. --all-projects looks beyond this project.")


def _entry(work: Handover) -> str:
    heading = [f"{work.active_at.astimezone():%a %Y-%m-%d %H:%M}", work.project, work.branch, work.outcome]
    lines = ["  ".join(filter(None, heading))]
    for turn in work.turns:
        text = f"{turn.speaker or turn.entity}: {' '.join(excerpt(turn.content, _TURN_ROOM).split())}"
        lines.append(_wrapped(text, turn.id[:ID_PREFIX]))
    return "\n".join([*lines, *map(_wrapped, work_facts(work))])


def _wrapped(text: str, label: str = "") -> str:
    indent = f"  {label:{ID_PREFIX}}  "
    return textwrap.fill(
        text, _WIDTH, initial_indent=indent, subsequent_indent=" " * len(indent), break_on_hyphens=False
    )
