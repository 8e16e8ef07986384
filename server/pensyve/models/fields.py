"""The value types that requests share, with the contract's limits."""

import re
import unicodedata
from contextlib import suppress
from datetime import UTC, date, datetime, time
from typing import Annotated, Literal

from pydantic import AfterValidator, BeforeValidator, Field

CONTENT_LIMIT = 32 * 1024
QUERY_LIMIT = 64 * 1024
NAME_LIMIT = 200
ID_PREFIX = 8
NO_SUCCESSOR = "00000000-0000-0000-0000-000000000000"
"""The `superseded_by` of an imported memory that was retired with nothing in its place."""
MOST_RESULTS = 1000
"""Of one read over REST. Other surfaces stop at `Limit`."""

MemoryType = Literal["semantic", "episodic", "procedural", "observation"]
Source = Literal["user", "agent", "captured", "imported", "extracted"]
Review = Literal["pending", "approved", "rejected"]
Outcome = Literal["success", "failure", "partial"]
Scope = Literal["project", "user"]
DraftScope = Literal["project", "user", "private"]
"""`private` is both keys: this user's, in this project."""
Removal = Literal["forgotten", "rejected", "erased"]
Role = Literal["read", "write", "admin"]
HostName = Annotated[str, Field(pattern=r"^[a-z][a-z0-9-]{0,39}$")]


def normalised(text: str) -> str:
    """The form in which two texts, or two entity names, count as the same: case and spacing aside."""
    return " ".join(unicodedata.normalize("NFC", text).casefold().split())


def _storable(text: str) -> str:
    if not text.strip():
        raise ValueError("is empty; give some text")
    if "\0" in text:
        raise ValueError("holds a NUL character; remove it, or give text rather than binary data")
    return text


def _within(text: str, limit: int, remedy: str) -> str:
    size = len(text.encode("utf-8"))
    if size > limit:
        raise ValueError(f"is {size:,} bytes, past the limit of {limit // 1024} KB; {remedy}")
    return text


def _content(text: str) -> str:
    return _storable(_within(text, CONTENT_LIMIT, "shorten it or store it in parts"))


def _query(text: str) -> str:
    return _storable(_within(text, QUERY_LIMIT, "keep the part that matters").replace("\0", " "))


def _name(text: str) -> str:
    name = _storable(text).strip()
    if len(name) > NAME_LIMIT:
        raise ValueError(f"is {len(name):,} characters, past the limit of {NAME_LIMIT}; use a shorter name")
    return name


def is_id(text: str) -> bool:
    return bool(re.fullmatch(rf"[0-9a-f-]{{{ID_PREFIX},36}}", text.strip().lower()))


def _id(text: str) -> str:
    if not is_id(text):
        raise ValueError(f"{text[:60]!r} is not an id; give a whole id or its first {ID_PREFIX} or more characters")
    return text.strip().lower()


def _moment(value: object, time_of_day: time = time.min) -> datetime:
    try:
        if isinstance(value, str):
            text = value.strip().upper()
            value = date.fromisoformat(text) if len(text) <= len("2026-03-14") else datetime.fromisoformat(text)
        if isinstance(value, datetime):
            return value.astimezone(UTC) if value.tzinfo else value.replace(tzinfo=UTC)
        if isinstance(value, date):
            return datetime.combine(value, time_of_day, UTC)
    except (ValueError, OverflowError):
        pass
    raise ValueError(f"{str(value)[:60]!r} is not a time; use ISO 8601, such as 2026-03-14 or 2026-03-14T10:00:00Z")


def local_day(moment: datetime) -> date:
    """The day in the user's time zone. A bare date is stored as midnight in UTC, and is the same day everywhere."""
    with suppress(OverflowError, OSError, ValueError):
        if moment.astimezone(UTC).time() != time.min:
            return moment.astimezone().date()
    return moment.date()


def time_in(text: str) -> datetime | None:
    """For other programs' files, where what is not ISO 8601 is no time rather than an error."""
    try:
        return _moment(text)
    except ValueError:
        return None


Content = Annotated[str, AfterValidator(_content)]
QueryText = Annotated[str, AfterValidator(_query)]
Name = Annotated[str, AfterValidator(_name)]
Id = Annotated[str, AfterValidator(_id)]
WholeId = Annotated[str, Field(pattern=r"^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$")]
Time = Annotated[datetime, BeforeValidator(lambda value: _moment(value))]
EndTime = Annotated[datetime, BeforeValidator(lambda value: _moment(value, time.max))]
"""A time that closes a range: a bare date includes its whole day."""
Confidence = Annotated[float, Field(ge=0, le=1, allow_inf_nan=False)]
Cues = Annotated[list[Name], Field(max_length=3)]
Limit = Annotated[int, Field(ge=1, le=100)]
