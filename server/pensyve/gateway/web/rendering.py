"""Templates and their filters. Every character of stored text stays text; the only tags are those added here."""

from __future__ import annotations

import json
import re
from datetime import UTC, date, datetime
from difflib import SequenceMatcher
from functools import partial
from pathlib import Path
from typing import Any

import jinja2
from markupsafe import Markup, escape
from starlette.requests import Request
from starlette.responses import HTMLResponse, Response

from pensyve import __version__
from pensyve.gateway.web import access
from pensyve.gateway.web.reasons import reasons, why
from pensyve.models.fields import ID_PREFIX
from pensyve.text.control import code_point, replace_unseen

_CODE = re.compile(r"(?<!`)`([^`\n]+)`(?!`)")
_WORD = re.compile(r"`[^`\n]+`|\w+|\s+|.", re.DOTALL)
_MOST_WORDS = 400
_LEAST_LIKENESS = 0.5


def visible(text: str) -> Markup:
    return Markup(replace_unseen(str(escape(text)), lambda each: f'<span class="unseen">{code_point(each)}</span>'))


def prose(text: str, limit: int | None = None) -> Markup:
    """With what stands between backticks set as code. The backticks stay, so that a copy is exact."""
    shown = text if limit is None or len(text) <= limit else f"{text[:limit].rstrip()}…"
    return Markup(_CODE.sub(r"<code>`\1`</code>", str(visible(shown))))


def marked_against(text: str, other: str) -> Markup:
    """With the words that the other text lacks marked, when the two are alike enough for that to help."""
    words, others = _WORD.findall(text), _WORD.findall(other)
    if max(len(words), len(others)) > _MOST_WORDS or _likeness(words, others) < _LEAST_LIKENESS:
        return prose(text)
    html = ""
    for change, start, end, _, _ in SequenceMatcher(None, words, others, autojunk=False).get_opcodes():
        part = "".join(words[start:end])
        html += f"<mark>{prose(part)}</mark>" if change != "equal" and part.strip() else str(prose(part))
    return Markup(html.replace("</mark> <mark>", " "))


def _likeness(words: list[str], others: list[str]) -> float:
    return SequenceMatcher(None, list(filter(str.strip, words)), list(filter(str.strip, others))).quick_ratio()


def render(request: Request, template: str, status: int = 200, **context: Any) -> Response:
    here = request.url.path + (f"?{request.url.query}" if request.url.query else "")
    common = {"base": access.base(request), "here": here, "token": access.form_token(request), "version": __version__}
    html = _templates.get_template(template).render({"visit": None, "notice": None, **common, **context})
    return HTMLResponse(html.encode("utf-8", "replace"), status)


def counted(number: int, one: str, many: str | None = None) -> str:
    return f"{number:,} {one if number == 1 else many or one + 's'}"


def sentence(text: str) -> str:
    """An error's one line, as a page shows it."""
    return text[:1].upper() + text[1:].rstrip(".") + "."


def _day(moment: date) -> str:
    return f"{moment.day} {moment:%b} {moment.year}"


def _ago(moment: datetime) -> str:
    minutes = int((datetime.now(UTC) - moment).total_seconds() // 60)
    if not 0 <= minutes < 7 * 24 * 60:
        return _day(moment)
    if minutes < 60:
        return f"{minutes} min ago" if minutes else "just now"
    return f"{minutes // 60} h ago" if minutes < 24 * 60 else f"{counted(minutes // (24 * 60), 'day')} ago"


def _span(days: int) -> str:
    if days < 90:
        return counted(days, "day")
    return f"{round(days / 30.44)} months" if days < 730 else f"{round(days / 365.25, 1):g} years"


def _project_name(project: str, projects: list[str]) -> str:
    """Without the hash that ends it, unless two projects would then look alike."""
    name = re.sub(r"(?<=.)-[0-9a-f]{8}$", "", project)
    twins = [other for other in projects if other != project and name in (other, other[:-9])]
    return project if twins else name


_templates = jinja2.Environment(
    loader=jinja2.FileSystemLoader(Path(__file__).parent / "templates", encoding="utf-8"),
    autoescape=True,
    auto_reload=False,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_templates.filters.update(
    ago=_ago,
    as_json=partial(json.dumps, ensure_ascii=False),
    counted=counted,
    day=_day,
    marked_against=marked_against,
    prose=prose,
    project_name=_project_name,
    reasons=reasons,
    sentence=sentence,
    short=lambda id_: id_[:ID_PREFIX],
    span=_span,
    thousands="{:,}".format,
    visible=visible,
    why=why,
)
