"""The commands that review memories. In the keyboard pass each key takes effect at once, so quitting loses nothing."""

from __future__ import annotations

from typing import Annotated

import typer
from rich.console import Console
from rich.text import Text
from typer import Argument, Option

from pensyve.cli.choices import choices, heading, identity, sides
from pensyve.cli.output import described, print_json, print_memories, print_table, print_written, say, warn
from pensyve.cli.running import AllProjects, AsJson, ask, run
from pensyve.client import Client, at_terminal
from pensyve.errors import InvalidInput, NotAllowed, NotFound, StateConflict
from pensyve.files import printable
from pensyve.models.fields import ID_PREFIX, local_day
from pensyve.models.review import ReviewItem, ReviewQueue
from pensyve.models.trust import Approve, Reject, Undo


def review(all_projects: AllProjects = False, as_json: AsJson = False) -> None:
    """Go through pending, conflicting and stale memories, with one key for each. Without a terminal, list them."""
    if at_terminal() and not as_json:
        run(walk, all_projects=all_projects)
        return
    queue = ask(ReviewQueue, all_projects=all_projects)
    if as_json:
        print_json(queue)
        return
    for number, item in enumerate(queue.items, 1):
        show(item, f"{number}/{len(queue.items)}")
    say("\nTo decide, run `pensyve review` in a terminal." if queue.items else "Nothing needs review.")


def approve(
    memory_id: Annotated[str, Argument(metavar="ID", help="A memory's id.")],
    pinned: Annotated[bool | None, Option(help="Whether every conversation starts with it.")] = None,
    trigger: Annotated[str | None, Option(help="A command that it holds, such as 'git push'.")] = None,
    scope: Annotated[
        str | None, Option(help="user: yours, in all projects. project: everyone's, in its project.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Approve a memory, so that it counts as a rule, or change an approved one's reach. Needs a terminal."""
    if not at_terminal():
        raise NotAllowed("only a person can approve; run this in a terminal, or use `pensyve ui`")
    reply = ask(Approve, all_projects=True, memory_id=memory_id, pinned=pinned, trigger=trigger, scope=scope)
    if as_json:
        print_json(reply)
    else:
        say(f"Approved. To undo: pensyve undo {reply.id[:ID_PREFIX]}")
        print_memories([reply])


def reject(memory_id: Annotated[str, Argument(metavar="ID", help="A memory's id.")], as_json: AsJson = False) -> None:
    """Reject a memory as wrong, and block its text from being stored again. A pin that waits is only declined."""
    reply = ask(Reject, all_projects=True, memory_id=memory_id)
    if as_json:
        print_json(reply)
    elif reply.review == "rejected":
        say(f"Rejected. To undo: pensyve restore {reply.id[:ID_PREFIX]}")
    else:
        say(f"Declined the pin. The fact stays unless rejected again. To undo: pensyve undo {reply.id[:ID_PREFIX]}")


def undo(memory_id: Annotated[str, Argument(metavar="ID", help="A memory's id.")], as_json: AsJson = False) -> None:
    """Take back the last decision on a memory. Run it again for the one before."""
    reply = ask(Undo, all_projects=True, memory_id=memory_id)
    if as_json:
        print_json(reply)
    else:
        say(f"Undone: {reply.action}.")
        print_memories(reply.memories)


async def walk(client: Client) -> None:
    seen: set[tuple[str, ...]] = set()
    retired: set[str] = set()
    # The queue comes a page at a time, and a decision can bring up a new item.
    while items := [item for item in (await client.call(ReviewQueue())).items if identity(item) not in seen]:
        total = len(seen) + len(items)
        for item in items:
            seen.add(identity(item))
            if retired.isdisjoint(identity(item)):
                show(item, f"{len(seen)}/{total}")
                if (decided := await _decide(client, item)) is None:
                    return
                retired.update(decided)
    say("\nThat was all." if seen else "Nothing needs review.")


def show(item: ReviewItem, position: str) -> None:
    Console().print(Text.assemble("\n", (f"{position} ", "dim"), (heading(item), "bold")))
    print_table(
        ["", "", ""],
        [
            (f"{label:9}{memory.id[:ID_PREFIX]}".strip(), local_day(memory.event_time), described(memory, whole=True))
            for label, memory in sides(item)
        ],
    )


async def _decide(client: Client, item: ReviewItem) -> list[str] | None:
    """The ids that the decision retired, or None when the user quits."""
    offered = choices(item)
    labels = {key: choice.label for key, choice in offered.items()} | {"s": "skip", "q": "quit"}
    while True:
        say("  ".join(f"[{key}] {label}" for key, label in labels.items()))
        key = _key("".join(labels))
        if not (choice := offered.get(key)):
            return [] if key == "s" else None
        try:
            said, retired = await choice.take(client, item, _typed(choice.question.prompt) if choice.question else "")
        except (InvalidInput, NotAllowed, NotFound, StateConflict) as error:
            warn(str(error))
            continue
        if isinstance(said, str):
            say(said)
        else:
            print_written(said)
        say(f"To undo: pensyve undo {item.memory.id[:ID_PREFIX]}")
        return retired


def _key(allowed: str) -> str:
    while True:
        try:
            key = typer.getchar().lower()
        except (KeyboardInterrupt, EOFError):
            return "q"
        # An arrow key arrives as several characters, the last of which is a letter.
        if not key or key == "\x1b":
            return "q"
        if key[0] in allowed and key[1:] in ("", "\r", "\n"):
            return key[0]


def _typed(asked: str) -> str:
    try:
        return printable(input(f"{asked} (empty to go back): "))
    except (KeyboardInterrupt, EOFError):
        return ""
