"""Where a decision record stands, however it says so."""

from __future__ import annotations

import re
from dataclasses import dataclass
from pathlib import Path

from pensyve.text.private import CODE
from pensyve.transfer.documents.outline import Section
from pensyve.transfer.documents.passages import unlinked
from pensyve.transfer.documents.scaffolding import COMMENT

_HEAD = 2_000
_LONGEST = 160

_NAMES = r"(?:(?:adr|decision|current) )?(?:status|state|statut|estado|stato|статус|状态|ステータス)"
STATUS_LINE = re.compile(rf"(?im)^[ \t>*_|-]*+{_NAMES}[ \t*_]*+[:|：][ \t*_]*+([^\n|]++(?:\n {{2,}}+[^-*\s].*+)*+)")
STATUS_HEADING = re.compile(rf"(?i)[\W\d]*+{_NAMES}")
_STATUS_SECTION = re.compile(
    rf"(?im)^(?:#++[ \d.]*+{_NAMES}[ :]*+\n|{_NAMES} *+\n[-=]{{3,}}+\n|\*\*{_NAMES}[:*]++\n)((?:(?!#).*+\n?){{1,12}})"
)
_STATUS_TITLE = re.compile(rf"(?im)^#++ *+{_NAMES}: *+(.+)")
_STATUS_FIELD = re.compile(rf"(?im)^(?!\|).*?(?:[|·•—–] |\*\*){_NAMES}[*_]*+:[ *_]*+([^\n|·•]++)")
_STATUS_BADGE = re.compile(r"(?i)/badge/status-([a-z]++)-")
_DECISION = re.compile(r"(?im)^(?:#++[ \d.]*+decisions?(?: outcome)?[ :]*+$|decision\w*+ *+\n[-=]{3})")
_RECORD_NAME = re.compile(r"(?i)(?:^|/)(?:(?:adrs?|decisions?|rfcs?)/|adr[-_ ]?\d|\d{3,4}-[a-z])")
_ENDED = (
    r"(?:super[sc]e+ded|deprecated|rejected|obsoleted?|withdrawn|replaced|abandoned|declined|reverted|reversed|retired"
    r"|cancell?ed|revoked|rescinded|not accepted)"
)
_RETIRED = re.compile(rf"(?i)[\W\d]*+(?:now |later |fully )?{_ENDED}\b")
_NOTICE = re.compile(
    rf"(?im)^[^\w\n]*+(?:(?:note|warning|update)[^\w\n]++)?(?:this (?:\w++ ){{1,2}}(?:is|was|has been) (?:now )?(?=.)"
    rf"|(?=(?:\w++ )?{_ENDED}(?:[ _-](?:by|in part)|[^\w\n]*+$|[*_]*+[:.])))((?:\w++ )?{_ENDED}\b.*+)"
)
_NOBODY = re.compile(
    r"(?i)(?:\bby[\W_]*+(?:n/?a|none|nothing|null|tbd|not applicable)?|ed[*_]*+:[ *_]*+(?:no|false|n/?a|none))"
    r"(?: yet)?[\W_]*+$"
)
# "Rejected: MySQL" and "Replaced the cron job" may tell what the decision did, and not what became of it.
_MAY_BE_ITS_DEED = re.compile(
    rf"(?i){_ENDED} (?:the|an?|our|alternatives?|options?)\b|(?:rejected|replaced): *+(?!\d|by\b|see\b)\S"
)
_OF_A_SECTION = re.compile(r"(?i)\bthis section\b")
_HIDDEN = re.compile(rf"{CODE}|(?P<comment>{COMMENT})")
_TICKED = re.compile(r"\[[xX]\]|☒")
_UNTICKED = re.compile(r"(?:[-*] )?(?:\[ \]|☐)[^☑\n]*+")
_DAY = re.compile(r"\d{4}-\d\d-\d\d")
_WRAP = re.compile(r"(?<=[^\n]{55}[^.\n])\n *+(?![-*\n])|(?<= by)\n|\n *+(?=[a-z\[(])")
_STRUCK = re.compile(r"~~[^~\n]*+~~|<(s|del|strike)>[^<\n]*+</\1>")
_STEP = re.compile(r"→|->|=>|\n|[,;]|\. ")
_IN_PART = re.compile(
    r"(?i)\b(?:part(?:ly|ial\w*|s)?|mostly|largely|except|only|for|portions?|sections?|still|remains?|stands?)\b"
)
_YES = r"(?:accepted|approved|adopted|active|decided|implemented|done|final)"
_IN_FORCE = re.compile(rf"(?i)\W*+{_YES}\b")
_DATED_YES = re.compile(rf"(?i)[\W\d]*+({_YES})(?: on)?[\W\d]*+")
_BACK_IN_FORCE = re.compile(rf"(?i)\b(?:reinstated|revived|re-?{_YES})\b|(?:→|[-=]>) *+{_YES}[\W\d]*+$")
_OVERTAKEN = re.compile(rf"(?i)\b(?:{_ENDED}|amended)\b[^.]{{0,80}}? by (?!this)")
_CHANGED = re.compile(rf"(?i)\b(?:{_ENDED}|amended|part(?:ly|ial\w*)|not yet|pending|deferred)\b")
_DOUBT = re.compile(rf"(?i)\b(?:{_ENDED}|proposed|draft|on hold|outdated|archived)\b")


@dataclass(frozen=True)
class DecisionStatus:
    text: str
    """Empty if the record simply holds, or does not say."""
    is_retired: bool = False


def is_record(body: str, path: Path, stated: str) -> bool:
    """A status makes any file a record only where its place says so too: a README may have one as well."""
    has_status = bool(stated or _stated(body) or _NOTICE.search(_preamble(body)))
    return bool(_DECISION.search(body) or (has_status and _RECORD_NAME.search("/".join(path.parts[-3:]))))


def status_of(body: str, path: Path, stated: str) -> DecisionStatus:
    """`stated` is from the front matter. What is not plainly in force or plainly retired is quoted, not judged."""
    body, stated = _as_filled_in(body), _as_filled_in(stated)
    said = _STRUCK.sub("", stated or _stated(body)).strip() or ("withdrawn" if _STRUCK.search(_stated(body)) else "")
    said = _last_word(said)
    notices = [_plain(each[1]) for each in _NOTICE.finditer(f"{said}\n{_preamble(body)}")]
    lines = [_plain(line) for line in said.split("\n") if line.strip()]
    ends = [end for end in (*notices, *filter(_RETIRED.match, reversed(lines[1:]))) if not _NOBODY.search(end)]
    status = min(ends, key=lambda end: bool(_MAY_BE_ITS_DEED.match(end)), default=lines[0] if lines else "")
    if _RETIRED.fullmatch(path.parent.name):
        status = status if _RETIRED.match(status) else path.parent.name
    elif lines and _IN_FORCE.match(lines[0]) and _MAY_BE_ITS_DEED.match(status):
        return DecisionStatus(_clipped(f"{lines[0]}; {status}"))
    elif _BACK_IN_FORCE.search(status):
        return DecisionStatus(_clipped(status))
    steps = _STEP.split(status)
    if (_RETIRED.match(status) or _RETIRED.match(steps[-1])) and not _IN_PART.search(" ".join([status, *lines[:2]])):
        return DecisionStatus(_clipped(status), is_retired=True)
    if not _CHANGED.search(status) and (later := next(filter(_OVERTAKEN.search, lines), None)):
        return DecisionStatus(_clipped(later))
    if lines and _IN_PART.search(lines[0]) and not _IN_PART.search(status):
        status = f"{lines[0]}; {status}"
    return DecisionStatus("" if _IN_FORCE.match(status) and not _CHANGED.search(status) else _clipped(status))


def casts_doubt(body: str, stated: str, status: DecisionStatus) -> bool:
    """Whether a file that is no record opens by saying that it does not hold, or not yet."""
    if not stated and _OF_A_SECTION.search(_preamble(body)) and _has_several_parts(body):
        return False
    is_of_the_file = (
        stated or STATUS_LINE.search(_preamble(body)) or _NOTICE.search(f"{status.text}\n{_preamble(body)}")
    )
    return bool(status.text and is_of_the_file and _DOUBT.search(status.text))


def with_own_statuses(found: list[Section], title: str) -> list[Section]:
    """In a log of many decisions, each heading takes the status that is stated under it, unless that is a plain yes."""
    labels: dict[tuple[str, ...], str] = {}
    for section in found:
        text, owner = "\n".join(passage.text for passage in section.passages[:3])[:_HEAD], section.headings
        if owner and STATUS_HEADING.fullmatch(owner[-1]):
            said, owner = text, owner[:-1]
        else:
            notices = (each for each in _NOTICE.finditer(text) if _OF_A_SECTION.search(each[0]))
            said = line[1] if (line := STATUS_LINE.search(text) or next(notices, None)) else ""
        if said and owner not in ([], [title]) and _DOUBT.search(status := status_of("", Path(), said).text):
            labels.setdefault(tuple(owner), f" ({status})")
    return [
        Section(
            [name + labels.get(tuple(each.headings[:n]), "") for n, name in enumerate(each.headings, 1)], each.passages
        )
        for each in found
    ]


def _as_filled_in(text: str) -> str:
    """A template lists the statuses to choose from, beside boxes or in a comment, and they are often left there."""
    text = _UNTICKED.sub("", _TICKED.sub("☑", text))
    shown = _HIDDEN.sub(lambda found: "" if found["comment"] else found[0], text)
    return shown if shown != text and _stated(shown) else text


def _last_word(said: str) -> str:
    """Of several ticked boxes the last holds, and so does a yes that ends a dated history."""
    if said.lstrip("-* ").startswith("☑"):
        return said.rpartition("☑")[2].strip()
    lines = [line for line in said.split("\n") if line.strip()]
    days = {day[0]: line for line in lines if (day := _DAY.search(line))}
    is_history = len(lines) > 1 and all(map(_DAY.search, lines))
    return yes[1] if is_history and (yes := _DATED_YES.fullmatch(days[max(days)])) else said


def _has_several_parts(prose: str) -> bool:
    """Whether its first heading is one of several, and so no title."""
    levels = re.findall(r"(?m)^#++(?= )", prose)
    return bool(levels) and levels.count(levels[0]) > 1


def _stated(body: str) -> str:
    """The status of the whole file. A log of several decisions has none."""
    prose, preamble = re.sub(CODE, lambda code: "" if code["fence"] else code[0], body), _preamble(body)
    own_sections = len(_STATUS_SECTION.findall(prose))
    if _has_several_parts(prose) and own_sections + len(STATUS_LINE.findall(prose)) > 1:
        return ""
    if column := _status_column(preamble):
        return column
    found = STATUS_LINE.search(preamble) or (
        _STATUS_TITLE.search(prose) if len(_STATUS_TITLE.findall(prose)) == 1 else None
    )
    found = found or (_STATUS_SECTION.search(prose) if own_sections == 1 else None)
    found = found or _STATUS_FIELD.search(preamble) or _STATUS_BADGE.search(preamble)
    return _WRAP.sub(" ", found[1][:_HEAD]) if found else ""


def _status_column(preamble: str) -> str:
    """From a table of one row that has a column for it."""
    rows = [[cell.strip(" *") for cell in row.split("|")] for row in re.findall(r"(?m)^\|.*", preamble)]
    cells = zip(rows[0], rows[2], strict=False) if len(rows) == 3 else ()
    is_header = rows and not any(_DOUBT.search(cell) or _IN_FORCE.match(cell) for cell in rows[0])
    return next((value for name, value in cells if is_header and STATUS_HEADING.fullmatch(name)), "")


def _preamble(body: str) -> str:
    """What stands before the first section, unless that only lists the file's metadata."""
    return re.split(r"(?i)\n(?:#{2,} (?!metadata *+\n)|```)", body[:_HEAD].lstrip(), maxsplit=1)[0]


def _clipped(status: str) -> str:
    return status if len(status) <= _LONGEST else status[:_LONGEST].rpartition(" ")[0] + "…"


def _plain(text: str) -> str:
    return unlinked(text.replace("**", "")).strip("*_.>- ")
