"""The periods that a query names, such as "3 May 2026", "in March" or "two weeks ago"."""

import re
from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from typing import NamedTuple

from pensyve.text.patterns import regex

_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_WEEKDAYS = ("mon", "tues", "wednes", "thurs", "fri", "satur", "sun")
_COUNTS = {"a": 1, "an": 1, "a couple of": 2, "a few": 3, "few": 3} | {
    word: number
    for number, word in enumerate(["one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten"], 1)
}
_DAYS = {"day": 1, "week": 7, "month": 30, "year": 365}
_MOST_PERIODS = 3
_SETTING = regex(
    r"\b(?:limit|timeout|size|port|count|length|width|height|delay|interval|batch|max\w*|min(?:imum)?|threshold|value"
    r"|total|budget|(?:raise|lower|bump|increase|decrease|reduce)\w* (?:\S+ ){0,3}\S+) $"
)

_MONTH = (
    r"(?P<month>jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|sep(?:t|tember)?"
    r"|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)"
)
# After a number or a word such as "this", "may" is the month only if no verb follows.
_NO_VERB = (
    r"(?:(?<!may)|(?! [a-z])|(?= (?:the|an?|and|or|but|when|while|we|i|you|he|she|they|it|that|to|in|on|at|of|for|with"
    r"|about|after|before|until|last|this|was|were|is|did|had|what|how|why|who|release|\w+[^e]ed)\b))"
)
# A number that could be a year is none if it has a unit, or is one end of a range whose other end is no year.
_NO_AMOUNT = (
    r"(?![.,][0-9]| ?%| ?(?:ms|px|[kmg]i?b|rpm|hz|sec|min)\b| (?!(?:was|is|as|has|does|this|his|its|onwards)\b)\w+s\b"
    r"|(?: (?:(?:up |down )?to|or) | ?[-–] ?)(?!(?:19|20)[0-9][0-9]\b)(?:[0-9]{3,}|[0-9]+k)\b)"
)
_DAY = r"(?P<day>[0-3]?[0-9])(?:st|nd|rd|th)?"
_YEAR = r"(?P<year>(?:19|20)[0-9][0-9])"
_COUNT = rf"(?P<count>[0-9]{{1,3}}|{'|'.join(_COUNTS)})"
_UNIT = r"(?P<unit>day|week|month|year)s?"


class Period(NamedTuple):
    start: datetime
    end: datetime


def periods(text: str, now: datetime) -> list[Period]:
    """In UTC. A date with no year is the latest one that has begun."""
    found: list[Period] = []
    text = text.lower()
    if not _HINT.search(text):
        return found
    today = now.astimezone(UTC).replace(hour=0, minute=0, second=0, microsecond=0)
    for pattern, read in _FORMS:
        for match in pattern.finditer(text):
            try:
                found.append(read(match, today))
            except ValueError:
                continue  # No such day, or no year after all.
        text = pattern.sub("|", text)
    return found[:_MOST_PERIODS]


def _days(start: datetime, count: float) -> Period:
    return Period(start, start + timedelta(days=count))


def _months(year: int, month: int, count: int) -> Period:
    start, end = (divmod(year * 12 + month - 1 + step, 12) for step in (0, count))
    return Period(datetime(start[0], start[1] + 1, 1, tzinfo=UTC), datetime(end[0], end[1] + 1, 1, tzinfo=UTC))


def _date(match: re.Match[str], today: datetime) -> Period:
    given = match.groupdict()
    if "month" not in given:
        if int(given["year"]) > today.year + 1 or _is_setting(match):
            raise ValueError
        return _months(int(given["year"]), 1, 12)
    month = int(given["month"]) if given["month"].isdigit() else _MONTHS.index(given["month"][:3]) + 1
    day = int(given.get("day") or 1)
    year = int(given.get("year") or today.year - ((month, day) > (today.month, today.day)))
    first = datetime(year, month, day, tzinfo=UTC)
    return _days(first, 1) if given.get("day") else _months(year, month, 1)


def _is_setting(match: re.Match[str]) -> bool:
    """As in "a timeout of 2000" or "raise it from 2000 to 2010"."""
    return match[0].startswith(("of", "from", "around")) and bool(_SETTING.search(match.string[: match.start()][-40:]))


def _count(match: re.Match[str]) -> int:
    return _COUNTS.get(match["count"]) or int(match["count"])


def _ago(match: re.Match[str], today: datetime) -> Period:
    """People round: "two weeks ago" is half a week either way."""
    unit = _DAYS[match["unit"]]
    return _days(today - timedelta(days=unit * _count(match) + unit // 2), unit)


def _trailing(match: re.Match[str], today: datetime) -> Period:
    length = _DAYS[match["unit"]] * (_count(match) if match["count"] else 1)
    return _days(today - timedelta(days=length), length + 1)


def _calendar(match: re.Match[str], today: datetime) -> Period:
    back = match["which"] != "this"
    monday = today - timedelta(days=today.weekday())
    if match["unit"] == "weekend":
        return _days(monday + timedelta(days=5 if not back and today.weekday() > 4 else -2), 2)
    if match["unit"] == "week":
        return _days(monday - timedelta(weeks=back), 7)
    if match["unit"] == "month":
        return _months(today.year, today.month - back, 1)
    return _months(today.year - back, 1, 12)


def _weekday(match: re.Match[str], today: datetime) -> Period:
    return _days(today - timedelta(days=(today.weekday() - _WEEKDAYS.index(match["weekday"])) % 7 or 7), 1)


def _days_back(count: int) -> Callable[[re.Match[str], datetime], Period]:
    return lambda _, today: _days(today - timedelta(days=count), 1)


# Longer forms come first, and what a form has read is not read again.
_FORMS = [
    (regex(rf"\b(?:{pattern})\b"), read)
    for pattern, read in (
        (rf"{_YEAR}[-/](?P<month>[01][0-9])(?:[-/](?P<day>[0-3][0-9]))?", _date),
        (rf"{_DAY} (?:of )?{_MONTH}{_NO_VERB}(?:,? ?{_YEAR})?", _date),
        (rf"{_MONTH}\.? (?:the )?{_DAY}(?:(?:, ?| ){_YEAR})?", _date),
        (rf"{_MONTH},? (?:of )?{_YEAR}", _date),
        (rf"(?:in|during|of|from|early|late|mid|around) {_MONTH}", _date),
        (rf"(?:last|this) {_MONTH}{_NO_VERB}", _date),
        (rf"(?:in|during|of|from|around|summer|winter|spring|autumn|fall) {_YEAR}{_NO_AMOUNT}", _date),
        (rf"{_COUNT} {_UNIT} ago", _ago),
        (rf"(?:past|the last|last(?= {_COUNT.replace('?P<count>', '?:')} )) (?:{_COUNT} )?{_UNIT}(?! of)", _trailing),
        (r"(?P<which>this|last|previous) (?P<unit>weekend|week|month|year)(?! of)", _calendar),
        (rf"(?:last|on) (?P<weekday>{'|'.join(_WEEKDAYS)})day", _weekday),
        (r"day before yesterday", _days_back(2)),
        (r"yesterday|last night", _days_back(1)),
        (r"today|this (?:morning|afternoon|evening)", _days_back(0)),
    )
]
_HINT = regex(rf"day|week|month|year|night|morning|noon|evening|[0-9]{{4}}|\b{_MONTH}\b")
