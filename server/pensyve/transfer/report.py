"""What an import did, and what it left out."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field

from pensyve.models.base import Model


class Imported(Model):
    imported: int
    skipped: int
    reasons: dict[str, int]
    """The skipped memories, records and files, by reason."""
    notices: list[str] | None = None
    errors: list[str] | None = None
    """Named files that could not be imported."""
    redacted: list[str] | None = None
    dry_run: bool | None = None


@dataclass
class Tally:
    """An import's running count."""

    dry_run: bool = False
    imported: int = 0
    skipped: Counter[str] = field(default_factory=Counter)
    notices: list[str] = field(default_factory=list)
    errors: list[str] = field(default_factory=list)
    secrets: set[str] = field(default_factory=set)

    def note_secrets(self, kinds: Iterable[str] | None) -> None:
        self.secrets.update(kinds or [])

    def report(self) -> Imported:
        return Imported(
            imported=self.imported,
            skipped=self.skipped.total(),
            reasons=dict((+self.skipped).most_common()),
            notices=list(dict.fromkeys(self.notices)) or None,
            errors=self.errors or None,
            redacted=sorted(self.secrets) or None,
            dry_run=self.dry_run or None,
        )
