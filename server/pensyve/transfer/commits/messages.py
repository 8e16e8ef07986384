"""What a commit's message teaches: that something was reverted, or why something was done. English only."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from pensyve.redaction.redactor import redact
from pensyve.text.splitting import passages, sentences
from pensyve.text.terms import ROUTINE_TERMS, query_terms
from pensyve.transfer.commits.git_log import Commit, Person

_LONGEST_SUBJECT, _LONGEST_REASON, _LONGEST_PURPOSE = 200, 520, 200
_SHORT_HASH = 8
_MOST_UNDONE = 3

_BOT = re.compile(r"(?<![a-z])(?:ro)?bot(?![a-z])|dependabot|renovate|github.actions|^actions?$|semantic.release")
_MERGE = re.compile(r"Merge (?:branch|pull request|remote-tracking|tag|commit)\b")
_REVERT = re.compile(
    r"(?:\[[^\]]*\] *|[\w./-]+(?:\([^)]*\))?!?: *)?(?:partial(?:ly)? )?"
    r"(?:revert(?:s|ed|ing)?|reapply|roll(?:ed)? back|back(?:ed)? out)(?![\w-])",
    re.IGNORECASE,
)
_REVERTED_HASH = re.compile(r"^This (?:partially )?reverts commit ([0-9a-f]{7,64})\b", re.MULTILINE)
_REVERT_NOTE = re.compile(
    r"This (?:partially )?reverts commit [0-9a-f]{7,64}(?:, reversing\s+changes made to [0-9a-f]+)?"
    r"\.?(?=\s*$|\s+[A-Z])",
    re.MULTILINE,
)
_QUOTED = re.compile(r'(?:Revert|Reapply) "(.+)"')
_GIVES_REASON = re.compile(
    r"\b(?:because|root cause|caus(?:e[sd]|ing)|due to|turn(?:s|ed) out|so that|otherwise|decided|we chose|on purpose"
    r"|the (?:issue|problem|bug|reason|cause|catch) (?:\w+ ){0,3}(?:is|was)|deliberately|intentionally|by design"
    r"|work(?:s|ed)? around|to (?:avoid|prevent)|which (?:broke|breaks|meant|means|led|made)|(?:that|this) is why"
    r"|(?:since|as) (?:it|they|we) (?:\w+n't|\w+ not|ha[sd]|have))\b"
    r"|, so (?:the|an?|it|we|they|this|every|any|no)\b|^(?:why|reason|rationale|cause|decision|motivation):",
    re.IGNORECASE,
)
# In a list these only describe a change. In a paragraph they come with an account of what was wrong.
_TELLS_STORY = re.compile(
    r"\b(?:previously|used to|rather than|instead|since|in order to|led to|leads to|result(?:s|ed) in|workaround"
    r"|(?:would|could) (?:\w+ )?(?:fail|crash|hang|break|leak|raise|throw)|(?:was|were) (?:not|never|being|\w+ly))\b",
    re.IGNORECASE,
)
_SHORTEST_STORY = 120
# Squashing leaves trailers in the middle of a message, and people write them with blanks too.
_TRAILER = re.compile(
    r"^[ \t*-]*(?:[\w-]+[- ](?:by|with)|cc|authors?|from|reviewers?|thanks(?:-to)?|refs?|see-also|link|pr-url"
    r"|(?:\w+-)+(?:id|on|to|session|checkpoint)) *:.*|^\(cherry picked from .*|^.{0,5}Generated (?:with|by) .*"
    r"|^[ \t*]*[\w -]{1,30}: [^<\n]{0,60}<[^<>\s@]++@[^<>\s]++>[ \t]*$",
    re.IGNORECASE | re.MULTILINE,
)
_CREDITED = re.compile(r"^[ \t*]*[\w-]{1,30}: ([^<\n]{1,60}) <([^<>\s@]++@[^<>\s]++)>", re.MULTILINE)
_ADDRESS = re.compile(r" ?<[^<>\s@]{1,80}@[^<>\s]{1,80}>|(?<![\w.+-])[\w.+-]{1,80}@(?:[\w-]+\.)+[A-Za-z]{2,}\b(?!:\w)")
_THANKED = re.compile(r"(?i)\b((?:thanks(?: to)?|by|cc|per) )(@?)([\w-]+)(?![\w/])")
_LAYOUT = re.compile(r"^ *(```|~~~).*?(?:^ *\1|\Z)|<!--.*?(?:-->|\Z)", re.MULTILINE | re.DOTALL)
_NEW_BLOCK = re.compile(r"\n\s*\n|\n(?= *(?:[-*•]|\d+[.)]|#+) )")
_MARKER = re.compile(r"^(?:[-*•]|\d+[.)]) +")
_SOMEONE = "someone"


def is_by_bot(commit: Commit) -> bool:
    return any(_BOT.search(text.lower()) for text in (commit.author.name, commit.author.address.partition("@")[0]))


def is_merge(commit: Commit) -> bool:
    return commit.is_merge or bool(_MERGE.match(commit.subject))


@dataclass(frozen=True)
class CommitSummary:
    text: str
    undone: Sequence[Commit] = ()
    cues: Sequence[str] = ()
    is_revert: bool = False


class Branch:
    """A branch's commits, which a revert refers to and whose people no lesson may name."""

    def __init__(self, commits: Sequence[Commit]) -> None:
        self._by_hash = {commit.hash[:7]: commit for commit in commits}
        self._by_subject: dict[str, Commit] = {}
        credited = [Person(*found) for commit in commits for found in _CREDITED.findall(commit.body)]
        self._people = _People({*credited, *(each for commit in commits for each in (commit.author, commit.committer))})

    def summary(self, commit: Commit) -> CommitSummary | None:
        """Ask about each commit in turn, parents first."""
        found = self._revert(commit) if _is_revert(commit) else self._explanation(commit)
        self._by_subject[commit.subject] = commit
        return found

    def _explanation(self, commit: Commit) -> CommitSummary | None:
        said = _sentences(commit)
        if not (_GIVES_REASON.search(commit.subject) or any(sentence.is_reason for sentence in said)):
            return None
        reason = self._reason(said, _LONGEST_REASON)
        return CommitSummary(f"{self._subject(commit.subject)} (commit {commit.hash[:_SHORT_HASH]}). {reason}".strip())

    def _revert(self, commit: Commit) -> CommitSummary:
        named = [(start, self._by_hash.get(start[:7])) for start in _REVERTED_HASH.findall(commit.body)]
        undone = [found for start, found in named if found and found.hash.startswith(start)]
        quoted = _QUOTED.match(commit.subject)
        # A rebase leaves a hash in the message that no commit has any more.
        if not undone and quoted and (same := self._by_subject.get(quoted[1])):
            undone = [same]
        subject, times = commit.subject, 0
        while inner := _QUOTED.match(subject):
            subject, times = inner[1], times + 1 + subject.startswith("Reapply")
        short, reason = commit.hash[:_SHORT_HASH], self._reason(_sentences(commit), _LONGEST_REASON)
        if undone and _MERGE.match(subject):
            # A forge's merge names a branch and its owner, and has the change's title in its body.
            subject = undone[0].body.partition("\n")[0] or subject
        subject = self._subject(subject)
        why = f"Why: {reason}" if reason else ""
        if times and times % 2 == 0:
            return CommitSummary(f"“{subject}” was reverted, then put back in commit {short}. {why}".strip(), undone)
        if times:
            opening = f"“{subject}” was tried, and reverted in commit {short}. {why or 'No reason was given.'}"
        else:
            opening = f"{subject} (commit {short}). {why}".strip()
        told = [self._undone(each, has_subject=not times) for each in undone[:_MOST_UNDONE]]
        cues = [subject] if times else [self._subject(each.subject) for each in undone[:_MOST_UNDONE]]
        return CommitSummary(" ".join([opening, *told]), undone, [cue for cue in cues if cue], is_revert=True)

    def _undone(self, commit: Commit, *, has_subject: bool) -> str:
        subject = f", “{self._subject(commit.subject)}”" if has_subject and not commit.is_merge else ""
        purpose = self._reason([each for each in _sentences(commit) if each.is_reason], _LONGEST_PURPOSE)
        told = f"It undid commit {commit.hash[:_SHORT_HASH]} of {commit.at.date()}{subject}"
        return f"{told}, which said: {purpose}" if purpose else f"{told}."

    def _reason(self, said: list[_Sentence], length: int) -> str:
        return self._safe(_gist(said, length), length)

    def _subject(self, subject: str) -> str:
        return self._safe(re.sub(r"(?<=pull request )(#\d+) from \S+", r"\1", subject), _LONGEST_SUBJECT).rstrip(". ")

    def _safe(self, text: str, length: int) -> str:
        text = self._people.removed_from(text)
        # Half a secret would no longer be known as one.
        return text if len(text) <= length else passages(redact(text).text, length - 1)[0].rstrip() + "…"


class _People:
    """A name of one word may be any word, so it counts only as a handle, or where someone is given credit."""

    def __init__(self, people: Iterable[Person]) -> None:
        self._full: dict[str, set[str]] = {}
        self._short: set[str] = set()
        for person in people:
            words = re.findall(r"[\w-]+", person.name.lower())
            if len(words) > 1:
                self._full.setdefault(words[0], set()).add(person.name.strip())
            self._short |= {*words[:1], person.address.lower().partition("@")[0].rpartition("+")[2]}

    def removed_from(self, text: str) -> str:
        text = _ADDRESS.sub(lambda found: "" if found[0].endswith(">") else _SOMEONE, text) if "@" in text else text
        for word in self._full.keys() & re.findall(r"[\w-]+", text.lower()):
            for name in sorted(self._full[word], key=len, reverse=True):
                text = re.sub(rf"(?<!\w){re.escape(name)}(?!\w)", _SOMEONE, text)
        text = re.sub(r"(?<!\w)@([\w-]+)(?![\w/])", lambda at: _SOMEONE if self._knows(at[1]) else at[0], text)
        return _THANKED.sub(self._without_credit, text)

    def _without_credit(self, found: re.Match[str]) -> str:
        lead, at, word = found.groups()
        return lead + _SOMEONE if at or (word[0].isupper() and self._knows(word)) else found[0]

    def _knows(self, word: str) -> bool:
        return word.lower() in self._short


def _is_revert(commit: Commit) -> bool:
    """A squashed branch may hold a revert of its own work, which never was in the project."""
    return bool(_REVERT.match(commit.subject) or (_REVERTED_HASH.search(commit.body) and 'Revert "' not in commit.body))


class _Sentence(NamedTuple):
    text: str
    block: int
    is_listed: bool
    is_reason: bool


def _sentences(commit: Commit) -> list[_Sentence]:
    """The body, unwrapped, without what git and the forges add."""
    body = _REVERT_NOTE.sub("", _TRAILER.sub("", _LAYOUT.sub("", commit.body)))
    subject, found = set(query_terms(commit.subject)) - ROUTINE_TERMS, list[_Sentence]()
    for number, lines in enumerate(_NEW_BLOCK.split(re.sub(r"(?m)^#+ .*", "", body))):
        block, is_listed = _MARKER.subn("", " ".join(lines.split()))
        if not re.search(r"\w", block) or commit.subject.startswith(block):
            continue
        # A squashed branch lists its every step, and most of those are beside the point.
        counts = not is_listed or not subject.isdisjoint(query_terms(block))
        is_story = not is_listed and len(block) >= _SHORTEST_STORY
        for text in sentences(block):
            is_reason = _GIVES_REASON.search(text) or (is_story and _TELLS_STORY.search(text))
            found.append(_Sentence(text, number, bool(is_listed), counts and bool(is_reason)))
    return found


def _gist(said: list[_Sentence], room: int) -> str:
    """In their own order: the sentences that give a reason, each with the one before it, then the opening."""
    reasons = [at for at, sentence in enumerate(said) if sentence.is_reason]
    wanted = [near for at in reasons for near in (at, max(at - 1, 0)) if said[near].block == said[at].block]
    opening = [at for at, each in enumerate(said) if not reasons or (each.block == 0 and not each.is_listed)]
    kept: dict[int, str] = {}
    for at in dict.fromkeys([*wanted, *opening]):
        text = said[at].text
        if kept and len(text) + 2 > room:
            break
        kept[at] = text if text.endswith(tuple(".!?:。")) else f"{text}."
        room -= len(text) + 2
    return " ".join(kept[at] for at in sorted(kept))
