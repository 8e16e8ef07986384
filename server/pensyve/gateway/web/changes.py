"""Every change that the page can make. Each answers with a redirect and a notice."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple

from fastapi import APIRouter
from starlette.responses import Response

from pensyve.client import Client
from pensyve.errors import InvalidInput, PensyveError, StateConflict, Unavailable
from pensyve.gateway.web import access
from pensyve.gateway.web.rendering import counted, sentence
from pensyve.gateway.web.visit import Notice, Visit, Visiting
from pensyve.models.base import Request
from pensyve.models.browsing import Details
from pensyve.models.reads import Inspect
from pensyve.models.trust import (
    Approve,
    Erase,
    Feedback,
    Forget,
    Pin,
    Reject,
    Renew,
    Restore,
    Settle,
    Undo,
    UndoDismissal,
)
from pensyve.models.writes import Correct, Withheld

router = APIRouter()

_MOST_TARGETS = 100
# Two groups of an id are as good as unique, and a hundred of those fit in a cookie.
_UNDO_PREFIX = 13


class _Action(NamedTuple):
    request: Callable[[str], Request[Any]]
    told: str
    noun: tuple[str, str] = ("memory", "memories")
    undoable: bool = True


def _on(kind: type[Request[Any]], **arguments: object) -> Callable[[str], Request[Any]]:
    return lambda target: kind.parse({"memory_id": target, **arguments})


def _in_injection(kind: type[Request[Any]], **arguments: object) -> Callable[[str], Request[Any]]:
    def request(target: str) -> Request[Any]:
        memory_id, _, number = target.partition(":")
        return kind.parse({"memory_id": memory_id, "injection": number or None, **arguments})

    return request


def _keeping(keep: str, told: str) -> _Action:
    def request(pair: str) -> Settle:
        newer, _, older = pair.partition(":")
        return Settle.parse({"newer": newer, "older": older, "keep": keep})

    return _Action(request, f"Settled {{}}: {told}.", ("conflict", "conflicts"))


_ACTIONS = {
    "approve": _Action(_on(Approve), "Approved {}."),
    "reject": _Action(_on(Reject), "Rejected {}."),
    "decline": _Action(_on(Reject), "Declined {}.", ("pin", "pins")),
    "confirm": _Action(_on(Renew), "Confirmed {} for the code as it is now."),
    "forget": _Action(_on(Forget), "Forgot {}."),
    "restore": _Action(lambda target: Restore.parse({"id": target}), "Restored {}."),
    "pin": _Action(_on(Pin, pinned=True), "Pinned {}."),
    "unpin": _Action(_on(Pin, pinned=False), "Unpinned {}."),
    "dismiss": _Action(_in_injection(Feedback, relevant=False), "Marked {} as not relevant.", undoable=False),
    "undismiss": _Action(_in_injection(UndoDismissal), "Took back the mark on {}.", undoable=False),
    "undo": _Action(_on(Undo), "Undid {}.", ("decision", "decisions"), undoable=False),
    "newer": _keeping("newer", "the newer stands"),
    "older": _keeping("older", "the older stands"),
    "both": _keeping("both", "both stand"),
}


@router.post("/change")
async def change(visit: Visiting) -> Response:
    """One action on one memory or on many. One that cannot be done does not stop the rest."""
    form = await access.posted(visit.request)
    action, targets = _ACTIONS.get(form.get("action", "")), form.getlist("target")
    # Two conflicts can share a memory, and each is a decision to undo.
    targets = targets if action is _ACTIONS["undo"] else list(dict.fromkeys(targets))
    if action is None:
        raise InvalidInput("the form names no known action; reload the page and try again")
    if not 0 < len(targets) <= _MOST_TARGETS:
        raise InvalidInput(f"select between 1 and {_MOST_TARGETS} items first")
    done: list[str] = []
    faults: list[PensyveError] = []
    for target, request in [(target, action.request(target)) for target in targets]:
        try:
            client = await _client_for(visit, target) if isinstance(request, Renew) else visit.everywhere
            reply = await client.call(request)
            done.append(target)
        except PensyveError as fault:
            faults.append(fault)
            if isinstance(fault, Unavailable):
                break
    if not done:
        raise faults[0]
    text = action.told.format(counted(len(done), *action.noun))
    if action is _ACTIONS["reject"] and len(done) == 1 and reply.review != "rejected":
        text = "Declined the pin. The fact stays."
    if faults:
        text += f" Skipped {len(targets) - len(done)}: {faults[0]}."
    undo = [target[:_UNDO_PREFIX] for target in reversed(done)] if action.undoable else []
    return visit.done(form.get("back"), Notice(text=text, failed=bool(faults), undo=undo))


@router.post("/memories/{memory_id}/correct")
async def correct(visit: Visiting, memory_id: str) -> Response:
    form = await access.posted(visit.request)
    client = await _client_for(visit, memory_id)
    [old] = (await client.call(Inspect.parse({"memory_id": memory_id}))).memories
    # A browser sends every line break as CR LF.
    fields = {"content": form.get("content", "").replace("\r\n", "\n"), "confidence": form.get("confidence") or None}
    request = Correct.parse({"memory_id": old.id, **fields})
    if request.content == old.content.replace("\r\n", "\n") and request.confidence in (None, old.confidence):
        raise InvalidInput("nothing was changed; edit the text or the confidence, or cancel")
    written = await client.call(request)
    if isinstance(written, Withheld):
        if written.status == "blocked":
            raise StateConflict(written.reason)
        return visit.done(visit.url(f"/memories/{old.id}"), Notice(text=sentence(written.reason), failed=True))
    text = "Offered for review." if written.review == "pending" else "Corrected. The old version stays in the history."
    if written.redacted:
        text += f" Secrets were redacted: {', '.join(written.redacted)}."
    return visit.done(visit.url(f"/memories/{written.id}"), Notice(text=text, undo=[written.id]))


@router.post("/memories/{memory_id}/erase")
async def erase(visit: Visiting, memory_id: str) -> Response:
    await access.posted(visit.request)
    erased = await visit.everywhere.call(Erase.parse({"memory_id": memory_id}))
    text = f"Erased {counted(erased.erased_count, 'memory', 'memories')} for good."
    if erased.backups_not_reached:
        text += f" It may still be in these backups: {', '.join(erased.backups_not_reached)}."
    if erased.notice:
        text += f" {sentence(erased.notice)}"
    return visit.done(visit.url(), Notice(text=text[:1000], failed=bool(erased.backups_not_reached or erased.notice)))


async def _client_for(visit: Visit, memory_id: str) -> Client:
    """In the memory's own project, so that a change never ties it to another project's files."""
    return visit.within((await visit.everywhere.call(Details.parse({"memory_id": memory_id}))).project)
