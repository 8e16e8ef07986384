"""What brought an injection up, and leaving out the notes that the user called not relevant to such a cause."""

from __future__ import annotations

from pensyve.capture.cleaning import clean
from pensyve.hooks.hook import Hook
from pensyve.models.memory import Memory
from pensyve.models.usage import Cause, ListDismissals
from pensyve.ranking.dismissal import stops
from pensyve.redaction import redact
from pensyve.text.opt_out import asks_not_to_be_kept
from pensyve.text.splitting import opening

_KEPT = 300


def cause_to_log(hook: Hook, cause: Cause | None) -> Cause | None:
    """None if the user wants nothing of it kept."""
    if not cause or not hook.client.here.captures or any(map(asks_not_to_be_kept, (cause.text, cause.task))):
        return None
    kept = _shortened(cause)
    return kept if kept.text else None


async def without_dismissed(hook: Hook, cause: Cause, memories: list[Memory]) -> list[Memory]:
    """For the memories that have passed the gate, so that a silent hook asks nothing more."""
    if not memories:
        return []
    marks = (await hook.client.call(ListDismissals(memory_ids=[memory.id for memory in memories]))).causes
    if not marks:
        return memories
    now = _shortened(cause)
    return [each for each in memories if not any(stops(then, now, each) for then in marks.get(each.id, []))]


def _shortened(cause: Cause) -> Cause:
    # A secret is redacted before the cut, since half of one may not be recognised.
    return cause.cleaned(lambda text: opening(redact(clean(text)).text, _KEPT))
