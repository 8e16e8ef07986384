"""Reading the audit log, and checking its chain."""

from __future__ import annotations

from pydantic import ValidationError

from pensyve.memory.operation import Operation
from pensyve.models.audit import Audit, AuditEntry, AuditLog, AuditVerdict, VerifyAudit
from pensyve.store import audit
from pensyve.store.protocol import Row


async def log(op: Operation, request: Audit) -> AuditLog:
    async with op.read() as session:
        whole = op.caller.role == "admin"
        return AuditLog(entries=await audit.newest(session, op.caller, request.limit, request.before, whole=whole))


async def verify(op: Operation, request: VerifyAudit) -> AuditVerdict:
    last = audit.Head(0, "")
    async with op.read() as session:
        head = await audit.head(session)
        async for row in audit.in_order(session):
            if problem := _problem(last, row):
                return AuditVerdict(valid=False, entries=last.number, problem=problem)
            last = audit.Head(row["number"], row["hash"])
    if last == head:
        return AuditVerdict(valid=True, entries=last.number, head=last.hash or None)
    if last.number < head.number:
        problem = f"the log ends at entry {last.number} of {head.number}: the later entries were removed"
    else:
        problem = f"entry {last.number} is not the one that was written last: entries were added or rewritten"
    return AuditVerdict(valid=False, entries=last.number, problem=problem)


def _problem(previous: audit.Head, row: Row) -> str | None:
    number = previous.number + 1
    if row["number"] != number:
        return f"entry {number} was removed"
    try:
        entry = AuditEntry.model_validate(row)
    except ValidationError:
        return f"entry {number} was edited"
    change = audit.Change(entry.action, entry.actor, entry.subject, entry.digest)
    return None if audit.link(previous.hash, number, entry.at, change) == entry.hash else f"entry {number} was edited"
