"""Finding what matters in a long query: the request, and the key lines of what was pasted with it."""

import re
from collections import Counter
from typing import NamedTuple

from pensyve.ranking import cues
from pensyve.ranking.query import Rarity
from pensyve.text.control import without_ansi
from pensyve.text.splitting import PASSAGE_LENGTH, log_sentences, passages
from pensyve.text.terms import ROUTINE_TERMS, query_terms

_SHORT = 200
_LINE_LENGTH = 280
_LINES_OF_EACH_KIND = 3
_TOGETHER = 320

_NOISE = re.compile(
    r"\b\d{4}[-/]\d\d[-/]\d\d(?:T|\b)|(?<![\d:])\d\d:\d\d:\d\d(?:[.,]\d{1,9})?(?:Z|[+-]\d\d:?\d\d)?"
    r"|\b(?:0x)?(?=[a-f]{0,8}\d)[0-9a-f]{8,64}(?:-[0-9a-f]{4,12}){0,4}\b|\b(?:TRACE|DEBUG|INFO|LOG)\b"
)
_NUMBER = re.compile(r"\d+")
_STACK_FRAME = re.compile(r'\s*(?:at \S|File "|from \S+:\d|#\d+ )')
_PROSE = re.compile(r"[^\W\d_]+[,.?!:']?\w{0,2}")


class QueryLine(NamedTuple):
    text: str
    terms: list[str]
    repeats: int


def lines(query: str) -> list[QueryLine]:
    """A short query as one line. Otherwise its lines and sentences, once for each shape, without times and hashes."""
    query = query.strip()
    if len(query) <= _SHORT and query.count("\n") < 3:
        return [QueryLine(query, query_terms(query), 1)]
    shapes: dict[str, list[str]] = {}
    for raw in _NOISE.sub(" ", without_ansi(query, " ")).splitlines():
        for sentence in log_sentences(raw):
            for piece in passages(" ".join(sentence.split()), _LINE_LENGTH):
                shapes.setdefault(_NUMBER.sub("0", piece), []).append(piece)
    found = [QueryLine(same[0], query_terms(same[0]), len(same)) for same in shapes.values()]
    return [line for line in found if line.terms]


def key_lines(query: str, candidates: list[QueryLine], rarity: Rarity) -> list[str]:
    """The texts to match: the request, the lines that report a failure, and those most like something stored."""
    if len(candidates) < 2:
        return [line.text for line in candidates]
    spread: Counter[str] = Counter()
    for line in candidates:
        spread.update(dict.fromkeys(line.terms, line.repeats))

    def known(line: QueryLine) -> float:
        stored = [term for term in line.terms if term in rarity.document_frequency and term not in ROUTINE_TERMS]
        worth = sum(rarity(term) / spread[term] ** 0.5 for term in stored if not term.isdigit())
        return float(worth / (len(line.terms) + 5) ** 0.5 / (2 if _STACK_FRAME.match(line.text) else 1))

    ranked = sorted(candidates, key=known, reverse=True)
    failures = [line for line in ranked if cues.reports_failure(line.text) and not _STACK_FRAME.match(line.text)]
    requests = [line for line in (candidates[0], candidates[-1]) if _is_prose(line.text)]
    chosen = [line.text for line in (*requests, *failures[:_LINES_OF_EACH_KIND], *ranked[:_LINES_OF_EACH_KIND])]
    if len(query) <= PASSAGE_LENGTH and _is_prose(query):
        chosen.insert(0, query.strip())
    else:
        # The request and the failure often name the lesson only together.
        chosen.append(" ".join(dict.fromkeys(chosen))[:_TOGETHER])
    return list(dict.fromkeys(chosen))


def _is_prose(text: str) -> bool:
    words = text.split()
    return sum(bool(_PROSE.fullmatch(word)) for word in words) >= 0.75 * len(words)
