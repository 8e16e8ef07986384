"""Evidence about a stored memory: whether it helped, and that it still holds."""

from __future__ import annotations

from pensyve.memory import lookup
from pensyve.memory.operation import Operation, handles
from pensyve.memory.views import view
from pensyve.memory.write.changes import change, strengthened
from pensyve.models.memory import Memory
from pensyve.models.trust import Feedback, Renew


@handles(Feedback)
async def feedback(op: Operation, request: Feedback) -> Memory:
    row = await lookup.find_live(op, await op.begin(), request.memory_id)
    if request.relevant:
        return view(op, await change(op, row, "relevant", **strengthened(op, row, "feedback")))
    return view(op, await change(op, row, "not_relevant", dismissals=row.dismissals + 1))


@handles(Renew)
async def renew(op: Operation, request: Renew) -> Memory:
    row = await lookup.find_live(op, await op.begin(), request.memory_id)
    if request.anchors is None:
        return view(op, await change(op, row, "confirm", **strengthened(op, row, "restated")))
    return view(op, await change(op, row, "anchor", anchors=request.anchors))
