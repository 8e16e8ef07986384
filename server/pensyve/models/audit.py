"""The log of changes, and checking it."""

from __future__ import annotations

from pydantic import Field

from pensyve.models.base import Model, Request
from pensyve.models.fields import Time


class AuditEntry(Model):
    """One change. It holds ids, actors and hashes, never text."""

    number: int
    at: Time
    action: str
    actor: str
    subject: str | None = None
    """The id of the memory or episode that changed."""
    digest: str | None = None
    hash: str


class AuditLog(Model):
    entries: list[AuditEntry]
    """Newest first."""


class Audit(Request[AuditLog]):
    needs = "read"

    limit: int = Field(50, ge=1, le=1000)
    before: int | None = Field(None, ge=1, le=2**62, description="Only entries with a lower number")


class AuditVerdict(Model):
    valid: bool
    entries: int
    """How many entries, from the first, are sound."""
    head: str | None = None
    """The last entry's hash. Kept elsewhere, it shows a log that was rewritten as a whole."""
    problem: str | None = None


class VerifyAudit(Request[AuditVerdict]):
    needs = "read"
    slow = True
