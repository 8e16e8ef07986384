"""The commands that review memories. In the keyboard pass each key takes effect at once, so quitting loses nothing."""

from __future__ import annotations

from collections.abc import Awaitable, Callable
from typing import Annotated, Literal, NamedTuple

import typer
from rich.console import Console
from rich.text import Text
from typer import Argument, Option

from pensyve.cli.output import described, print_json, print_memories, print_table, print_written, say, warn
from pensyve.cli.running import AllProjects, AsJson, ask, run
from pensyve.client import Client, at_terminal
from pensyve.errors import InvalidInput, NotAllowed, NotFound, StateConflict
from pensyve.files import printable
from pensyve.models.fields import ID_PREFIX
from pensyve.models.rules import WITHDRAWALS
from pensyve.models.trust import Approve, Forget, Reject, Renew, Restore, ReviewItem, ReviewQueue, Settle, Undo
from pensyve.models.writes import Correct, Stored

Retired = list[str]
"""The ids that a decision took out of use, whose other items need no answer any more."""

_HEADINGS = {
    "pending": "Pending",
    "withdrawn": "You took this rule back",
    "pin": "Someone asks to make this fact a rule",
    "forget": "Someone has forgotten this approved memory",
    "conflict": "Conflict",
    "stale": "Its code has moved on",
}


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


class _Choice(NamedTuple):
    label: str
    act: Callable[[Client, ReviewItem], Awaitable[Retired]]


async def walk(client: Client) -> None:
    seen: set[tuple[str, ...]] = set()
    retired: set[str] = set()
    # The queue comes a page at a time, and a decision can bring up a new item.
    while items := [item for item in (await client.call(ReviewQueue())).items if _identity(item) not in seen]:
        total = len(seen) + len(items)
        for item in items:
            seen.add(_identity(item))
            if retired.isdisjoint(_identity(item)):
                show(item, f"{len(seen)}/{total}")
                if (decided := await _decide(client, item)) is None:
                    return
                retired.update(decided)
    say("\nThat was all." if seen else "Nothing needs review.")


def show(item: ReviewItem, position: str) -> None:
    Console().print(Text.assemble("\n", (f"{position} ", "dim"), (_HEADINGS[_kind(item)], "bold")))
    labels = ("newer", "older") if item.reason == "conflict" else ("offered", "replaces") if item.other else ("", "")
    labels = ("you said", "rule") if _kind(item) == "withdrawn" else labels
    sides = [(label, memory) for label, memory in zip(labels, (item.memory, item.other), strict=True) if memory]
    print_table(
        ["", "", ""],
        [(f"{label:9}{m.id[:ID_PREFIX]}".strip(), m.event_time.date(), described(m, whole=True)) for label, m in sides],
    )


async def _decide(client: Client, item: ReviewItem) -> Retired | None:
    """None when the user quits."""
    choices = _CHOICES[_kind(item)]
    labels = {key: choice.label for key, choice in choices.items()} | {"s": "skip", "q": "quit"}
    while True:
        say("  ".join(f"[{key}] {label}" for key, label in labels.items()))
        key = _key("".join(labels))
        if key not in choices:
            return [] if key == "s" else None
        try:
            retired = await choices[key].act(client, item)
            say(f"To undo: pensyve undo {item.memory.id[:ID_PREFIX]}")
            return retired
        except (InvalidInput, NotAllowed, NotFound, StateConflict) as error:
            warn(str(error))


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


def _kind(item: ReviewItem) -> str:
    is_withdrawal = item.reason == "pending" and item.other and item.memory.entity == WITHDRAWALS
    return "withdrawn" if is_withdrawal else item.change or item.reason


def _identity(item: ReviewItem) -> tuple[str, ...]:
    return item.reason, item.memory.id, item.other.id if item.other else ""


async def _approve(client: Client, item: ReviewItem) -> Retired:
    await client.call(Approve(memory_id=item.memory.id))
    say("Approved.")
    return [item.other.id] if item.other else []


async def _approve_everywhere(client: Client, item: ReviewItem) -> Retired:
    await client.call(Approve(memory_id=item.memory.id, scope="user"))
    say("Approved for all your projects.")
    return [item.other.id] if item.other else []


async def _approve_pinned(client: Client, item: ReviewItem) -> Retired:
    await client.call(Approve(memory_id=item.memory.id, pinned=True))
    say("Approved and pinned.")
    return [item.other.id] if item.other else []


async def _approve_at_command(client: Client, item: ReviewItem) -> Retired:
    trigger = _typed("The command that it holds", item.memory.trigger)
    await client.call(Approve.parse({"memory_id": item.memory.id, "trigger": trigger}))
    say("Approved.")
    return [item.other.id] if item.other else []


async def _drop_rule(client: Client, item: ReviewItem) -> Retired:
    assert item.other
    await client.call(Approve(memory_id=item.memory.id))
    say("Dropped.")
    return [item.other.id]


async def _keep_rule(client: Client, item: ReviewItem) -> Retired:
    await client.call(Reject(memory_id=item.memory.id))
    say("The rule stands.")
    return [item.memory.id]


async def _reject(client: Client, item: ReviewItem) -> Retired:
    await client.call(Reject(memory_id=item.memory.id))
    say("Declined. The fact stays." if item.change else "Rejected.")
    return [] if item.change else [item.memory.id]


async def _restore(client: Client, item: ReviewItem) -> Retired:
    await client.call(Restore(id=item.memory.id))
    say("Restored.")
    return []


async def _forget(client: Client, item: ReviewItem) -> Retired:
    await client.call(Forget(memory_id=item.memory.id))
    say("Forgotten.")
    return [item.memory.id]


async def _renew(client: Client, item: ReviewItem) -> Retired:
    await client.call(Renew(memory_id=item.memory.id))
    say("Renewed.")
    return []


async def _edit(client: Client, item: ReviewItem) -> Retired:
    text = _typed("New text", item.memory.content)
    reply = await client.call(Correct.parse({"memory_id": item.memory.id, "content": text}))
    if not isinstance(reply, Stored):
        raise InvalidInput(reply.reason)
    # Whoever rewrites an offer has reviewed it.
    if item.reason == "pending" and reply.review != "approved":
        await client.call(Approve(memory_id=reply.id))
    print_written(reply.but(review=None, conflicts=[]))
    return [item.memory.id, *([item.other.id] if item.other else [])]


def _typed(asked: str, present: str | None) -> str:
    try:
        text = printable(input(f"{asked} (empty to go back): ")).strip()
    except (KeyboardInterrupt, EOFError):
        text = ""
    if not text or text == present:
        raise InvalidInput("nothing was changed")
    return text


def _keep(keep: Literal["newer", "older", "both"]) -> _Choice:
    async def act(client: Client, item: ReviewItem) -> Retired:
        assert item.other
        settled = await client.call(Settle(newer=item.memory.id, older=item.other.id, keep=keep))
        say("Kept both." if keep == "both" else f"Kept the {keep}.")
        return list({item.memory.id, item.other.id} - {memory.id for memory in settled.live})

    return _Choice("both are true" if keep == "both" else f"keep the {keep}", act)


_CHOICES = {
    "pending": {
        "a": _Choice("approve", _approve),
        "w": _Choice("in all projects", _approve_everywhere),
        "p": _Choice("pinned", _approve_pinned),
        "c": _Choice("at a command", _approve_at_command),
        "r": _Choice("reject", _reject),
        "e": _Choice("edit and approve", _edit),
        "f": _Choice("forget", _forget),
    },
    "pin": {"a": _Choice("approve", _approve), "r": _Choice("decline", _reject), "f": _Choice("forget", _forget)},
    "forget": {"k": _Choice("keep the rule", _restore), "f": _Choice("let it go", _forget)},
    "withdrawn": {"d": _Choice("drop the rule", _drop_rule), "k": _Choice("keep it", _keep_rule)},
    "conflict": {"n": _keep("newer"), "o": _keep("older"), "b": _keep("both")},
    "stale": {"t": _Choice("still true", _renew), "e": _Choice("edit", _edit), "f": _Choice("forget", _forget)},
}
