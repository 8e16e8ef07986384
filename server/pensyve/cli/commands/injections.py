"""The commands that show what hooks gave the agent, and mark a note as not relevant."""

from __future__ import annotations

from typing import Annotated

from typer import Argument, Option

from pensyve.cli.output import print_json, say
from pensyve.cli.running import AllProjects, AsJson, ask
from pensyve.errors import NotFound, StateConflict
from pensyve.models.fields import ID_PREFIX
from pensyve.models.trust import Feedback, UndoDismissal
from pensyve.models.usage import Cause, RecentInjections
from pensyve.text.splitting import opening

_PREVIEW = 90


def injections(
    memory_id: Annotated[str | None, Argument(metavar="[ID]", help="Only those that held this memory.")] = None,
    limit: Annotated[int, Option(help="How many to show.")] = 10,
    all_projects: AllProjects = False,
    as_json: AsJson = False,
) -> None:
    """Show what hooks gave the agent and what brought it up, newest first."""
    reply = ask(RecentInjections, all_projects=all_projects, memory_id=memory_id, limit=limit)
    if as_json:
        print_json(reply)
        return
    for each in reply.injections:
        say(f"{each.number}  {each.at:%Y-%m-%d %H:%M} UTC  {_described(each.cause) if each.cause else each.event}")
        for memory in each.memories:
            mark = "  (marked not relevant)" if memory.id in each.dismissed else ""
            say(f"    {memory.id[:ID_PREFIX]}  {opening(memory.content, _PREVIEW)}{mark}")
    if not reply.injections:
        say("Nothing has been injected yet.")


def dismiss(
    memory_id: Annotated[str, Argument(metavar="ID", help="The id that was shown with the note.")],
    injection: Annotated[int | None, Option(help="Its number in `pensyve injections`. By default, the latest.")] = None,
    undo: Annotated[bool, Option("--undo", help="Take the mark back.")] = False,
    as_json: AsJson = False,
) -> None:
    """Mark a note as not relevant, so that prompts like the one that brought it up no longer get it."""
    if undo:
        memory = ask(UndoDismissal, all_projects=True, memory_id=memory_id, injection=injection)
        told = f"{memory.id[:ID_PREFIX]} can come up there again."
    else:
        number, cause = _target(memory_id, injection)
        memory = ask(Feedback, all_projects=True, memory_id=memory_id, relevant=False, injection=number)
        short = memory.id[:ID_PREFIX]
        told = f"{short} will not come up again for anything like this {_described(cause)}\n"
        told += f"To undo: pensyve dismiss {short} --injection {number} --undo"
    if as_json:
        print_json(memory)
    else:
        say(told)


def _target(memory_id: str, number: int | None) -> tuple[int, Cause]:
    before = None if number is None else number + 1
    found = ask(RecentInjections, all_projects=True, memory_id=memory_id, limit=1, before=before).injections
    if not found or number not in (None, found[0].number):
        which = "no injection" if number is None else f"no injection {number}"
        raise NotFound(f"you have {which} of memory {memory_id}; `pensyve injections` lists what was given")
    [given] = found
    if not given.cause or not any(
        given.can_stop(each) for each in given.memories if each.id.startswith(memory_id.lower())
    ):
        raise StateConflict(
            f"a mark would stop nothing: injection {given.number} was a briefing or an approved rule, or its prompt was"
            " not kept. Name another with --injection, or unpin, correct or forget the memory"
        )
    return given.number, given.cause


def _described(cause: Cause) -> str:
    task = f" (task: {opening(cause.task, _PREVIEW)})" if cause.task else ""
    return f"{cause.kind}: {opening(cause.text, _PREVIEW)}{task}"
