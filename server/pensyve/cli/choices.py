"""What a person is shown and may decide for each item of the review, at a terminal or in an editor."""

from __future__ import annotations

from collections.abc import Awaitable, Callable
from typing import Literal, NamedTuple

from pensyve.client import Client
from pensyve.errors import InvalidInput
from pensyve.models.memory import Memory
from pensyve.models.review import ReviewItem
from pensyve.models.rules import WITHDRAWALS
from pensyve.models.trust import Approve, Forget, Reject, Renew, Restore, Settle
from pensyve.models.writes import Correct, Stored


class Outcome(NamedTuple):
    said: str | Stored
    retired: list[str]
    """The ids that the decision took out of use, whose other items need no answer any more."""


class Question(NamedTuple):
    prompt: str
    present: Callable[[Memory], str | None]


class Choice(NamedTuple):
    label: str
    act: Callable[[Client, ReviewItem, str], Awaitable[Outcome]]
    question: Question | None = None
    """Asked first. `act` is given the answer."""

    async def take(self, client: Client, item: ReviewItem, answer: str) -> Outcome:
        answer = answer.strip()
        if self.question and answer in ("", self.question.present(item.memory)):
            raise InvalidInput("nothing was changed")
        return await self.act(client, item, answer)


def heading(item: ReviewItem) -> str:
    return _HEADINGS[_kind(item)]


def sides(item: ReviewItem) -> list[tuple[str, Memory]]:
    """The item's memories, each with its part in it."""
    labels = ("newer", "older") if item.reason == "conflict" else ("offered", "replaces") if item.other else ("", "")
    labels = ("you said", "rule") if _kind(item) == "withdrawn" else labels
    return [(label, memory) for label, memory in zip(labels, (item.memory, item.other), strict=True) if memory]


def choices(item: ReviewItem) -> dict[str, Choice]:
    """By their keys."""
    return _CHOICES[_kind(item)]


def identity(item: ReviewItem) -> tuple[str, ...]:
    return _kind(item), item.memory.id, *_other(item)


def _kind(item: ReviewItem) -> str:
    is_withdrawal = item.reason == "pending" and item.other and item.memory.entity == WITHDRAWALS
    return "withdrawn" if is_withdrawal else item.change or item.reason


def _other(item: ReviewItem) -> list[str]:
    return [item.other.id] if item.other else []


def _approve(label: str, said: str, **reach: object) -> Choice:
    async def act(client: Client, item: ReviewItem, _: str) -> Outcome:
        await client.call(Approve.parse({"memory_id": item.memory.id, **reach}))
        return Outcome(said, _other(item))

    return Choice(label, act)


async def _approve_at_command(client: Client, item: ReviewItem, trigger: str) -> Outcome:
    await client.call(Approve.parse({"memory_id": item.memory.id, "trigger": trigger}))
    return Outcome("Approved.", _other(item))


def _reject(label: str, said: str) -> Choice:
    async def act(client: Client, item: ReviewItem, _: str) -> Outcome:
        await client.call(Reject(memory_id=item.memory.id))
        return Outcome(said, [] if item.change else [item.memory.id])

    return Choice(label, act)


async def _restore(client: Client, item: ReviewItem, _: str) -> Outcome:
    await client.call(Restore(id=item.memory.id))
    return Outcome("Restored.", [])


async def _forget(client: Client, item: ReviewItem, _: str) -> Outcome:
    await client.call(Forget(memory_id=item.memory.id))
    return Outcome("Forgotten.", [item.memory.id])


async def _renew(client: Client, item: ReviewItem, _: str) -> Outcome:
    await client.call(Renew(memory_id=item.memory.id))
    return Outcome("Renewed.", [])


async def _edit(client: Client, item: ReviewItem, text: str) -> Outcome:
    reply = await client.call(Correct.parse({"memory_id": item.memory.id, "content": text}))
    if not isinstance(reply, Stored):
        raise InvalidInput(reply.reason)
    # Whoever rewrites an offer has reviewed it.
    if item.reason == "pending" and reply.review != "approved":
        await client.call(Approve(memory_id=reply.id))
    return Outcome(reply.but(review=None, conflicts=[]), [item.memory.id, *_other(item)])


def _keep(keep: Literal["newer", "older", "both"]) -> Choice:
    async def act(client: Client, item: ReviewItem, _: str) -> Outcome:
        assert item.other
        settled = await client.call(Settle(newer=item.memory.id, older=item.other.id, keep=keep))
        retired = {item.memory.id, item.other.id} - {memory.id for memory in settled.live}
        return Outcome("Kept both." if keep == "both" else f"Kept the {keep}.", list(retired))

    return Choice("both are true" if keep == "both" else f"keep the {keep}", act)


_HEADINGS = {
    "pending": "Pending",
    "withdrawn": "You took this rule back",
    "pin": "Someone asks to make this fact a rule",
    "forget": "Someone has forgotten this approved memory",
    "conflict": "Conflict",
    "stale": "Its code has moved on",
}
_NEW_TEXT = Question("New text", lambda memory: memory.content)
_COMMAND = Question("The command that it holds", lambda memory: memory.trigger)
_APPROVE, _FORGET = _approve("approve", "Approved."), Choice("forget", _forget)
_CHOICES = {
    "pending": {
        "a": _APPROVE,
        "w": _approve("in all projects", "Approved for all your projects.", scope="user"),
        "p": _approve("pinned", "Approved and pinned.", pinned=True),
        "c": Choice("at a command", _approve_at_command, _COMMAND),
        "r": _reject("reject", "Rejected."),
        "e": Choice("edit and approve", _edit, _NEW_TEXT),
        "f": _FORGET,
    },
    "pin": {"a": _APPROVE, "r": _reject("decline", "Declined. The fact stays."), "f": _FORGET},
    "forget": {"k": Choice("keep the rule", _restore), "f": Choice("let it go", _forget)},
    "withdrawn": {"d": _approve("drop the rule", "Dropped."), "k": _reject("keep it", "The rule stands.")},
    "conflict": {"n": _keep("newer"), "o": _keep("older"), "b": _keep("both")},
    "stale": {"t": Choice("still true", _renew), "e": Choice("edit", _edit, _NEW_TEXT), "f": _FORGET},
}
