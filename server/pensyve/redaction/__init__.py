"""Removes credentials from text before it is stored or sent."""

from pensyve.redaction.redactor import Redacted, redact

__all__ = ["Redacted", "redact"]
