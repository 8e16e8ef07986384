"""What an import did, and what it left out."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from pensyve.files import printable
from pensyve.models.base import Model

_MOST_NAMED = 1_000


class Imported(Model):
    imported: int
    skipped: int
    reasons: dict[str, int]
    """The skipped memories, records and files, by reason."""
    skipped_files: dict[str, list[str]] | None = None
    """The names of the skipped files and folders, by reason."""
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
    skipped_files: dict[str, list[str]] = field(default_factory=dict)
    notices: list[str] = field(default_factory=list)
    errors: list[str] = field(default_factory=list)
    secrets: set[str] = field(default_factory=set)

    def skip_file(self, reason: str, path: Path) -> None:
        self.skipped[reason] += 1
        if len(names := self.skipped_files.setdefault(reason, [])) < _MOST_NAMED:
            names.append(printable(path))

    def notice(self, text: str) -> None:
        """One that many records may give."""
        if text not in self.notices:
            self.notices.append(text)

    def note_secrets(self, kinds: Iterable[str] | None) -> None:
        self.secrets.update(kinds or [])

    def report(self) -> Imported:
        return Imported(
            imported=self.imported,
            skipped=self.skipped.total(),
            reasons=dict((+self.skipped).most_common()),
            skipped_files=self.skipped_files or None,
            notices=list(dict.fromkeys(self.notices)) or None,
            errors=self.errors or None,
            redacted=sorted(self.secrets) or None,
            dry_run=self.dry_run or None,
        )
