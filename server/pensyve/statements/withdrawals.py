"""The words with which a user takes a rule back, and which rules they mean.

A false withdrawal silences a rule, so the words must both sound like one and name what the rule is about.
"""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

from pensyve.statements.lifting import LASTING, NEGATION, statements
from pensyve.statements.own_words import DONT, Sentence, cue, own_sentences
from pensyve.text.terms import ROUTINE_TERMS, query_terms

_RULE = r"(?:rule|instruction|policy|convention|restriction|ban|requirement|preference)s?"
_SAID = r"(?:what|everything|that) i (?:said|told you|asked)"
_START = r"(?:^|[,;:—–] *| - |\b(?:and|so|please|you can) )"
_FROM_NOW = r"(?:now|again|from now on|going forward|these days|after all)"
_FINE = r"(?:(?:totally|perfectly|actually) )?(?:fine|ok(?:ay)?|allowed|permitted|acceptable|welcome)"
_FORGET = r"(?:forget|scrap|scratch|never ?mind|nvm)"
_WHAT = r"([^,;:—–]+?)"
# "Tests are fine now" may be about a rule, but "the tests are fine now" is about the work in hand.
_IN_GENERAL = r"(?!(?:the|this|that|these|those|it|them|my|everything|all)\b)"

_NAMES_A_RULE = cue(
    rf"{_START}(?:{_FORGET}|ignore|disregard)(?: about)? (?:{_SAID}|.{{0,60}}\b{_RULE}\b)",
    rf"(?:{_START}|\b(?:let'?s|we(?:'ve|'re| have| are)?|i'?m) )"
    r"(?:(?:drop|cancel|remov|delet|kill|lift|withdraw|revok|retir|ditch)[pl]?(?:e|ed|ing)?|g[eo]t rid of)"
    rf" (?:the|that|my|our) .{{0,40}}\b{_RULE}(?=\W*$|[,;]| (?:about|on|against|that|i)\b)",
    rf"\b{_RULE}\b.{{0,60}}(?:\bwas a mistake|[,;] (?:just |so )?(?:drop|ditch|{_FORGET}) it\W*$)",
    rf"\b{_RULE}\b.{{0,60}}\b(?:no longer (?:appl|hold|stand|needed|valid)|(?:doesn'?t|does not|{DONT}) (?:apply|hold)"
    r" any ?more|(?:is|are) (?:gone|dead|obsolete|outdated|lifted|cancell?ed|withdrawn|dropped|void"
    r"|(?:off|over)\W*$))",
    r"\bi take (?:(?:it|that) )?back\b",
)
# These are also said of a task, so they count only if they name the very thing that a rule asks or forbids.
_TAKES_BACK = cue(
    rf"{_START}{_FORGET}(?: about)? (?:the|that|my) .{{1,60}}\b(?:thing|stuff|business|any ?more)\b",
    rf"{_START}(?:(?:ignore|disregard) (?:the|that|my) .{{1,60}}\bthing\b|{_FORGET} about (?:not|never|always) )",
    r"\b(?:changed my mind|i was wrong) (?:about|on)\b",
    rf"\b(?:i|we) (?:{DONT} (?:care about|mind) {_IN_GENERAL}.{{1,60}} any ?more|no longer care about {_IN_GENERAL})",
)
# A rule of a linter, a firewall or a style sheet is not one of the user's.
_OTHER_RULES = cue(rf"\b(?:\w*lint\w*|ruff|css|firewall|rewrite|validation|iam|cors|make|grammar) {_RULE}")
_ALLOWS = cue(
    rf"{_START}{_IN_GENERAL}{_WHAT}(?:'s| is| are) (?:{_FINE}(?: (?:in|for|on) {_WHAT})? {_FROM_NOW}|now {_FINE}"
    r"|no longer (?:banned|forbidden|off.limits))",
    rf"\b(?:i'?m|i am|we'?re|we are) {_FINE} with {_IN_GENERAL}{_WHAT} {_FROM_NOW}",
    rf"\bit(?:'?s| is) (?:now {_FINE} to {_WHAT}(?:[,;.!]|$)|{_FINE} to {_WHAT} {_FROM_NOW})",
    rf"\b(?:you(?: can| may|(?:'re| are) (?:allowed|free) to)|feel free to) {_WHAT} (?:from now on|going forward)",
)
# After one of these, "class components are fine" needs no "now".
_SECOND_THOUGHTS = cue(
    r"\b(?:changed my mind|change of plans?|on second thoughts?|i was wrong|i give up)",
    rf"\b{_FORGET} (?:that|it)(?=\W*$|[,.;:!])",
)
_IS_FINE = cue(rf"{_START}{_IN_GENERAL}{_WHAT}(?:'s| is| are) {_FINE}(?=\W*$|[,;])")
_YOU_CAN = cue(r"\byou (?:can|may) ([^,;]+)")
# "Stop running the tests" is mostly for the moment, so it must repeat the whole of a rule.
_STOPS = cue(rf"{_START}(?:stop|quit) (\w+ing [^,;]+)")
# "You can push now" is mostly a go-ahead, so it must repeat the whole of a rule that has no condition.
_GO_AHEAD = cue(
    rf"\b(?:you|we)(?: can| may|(?:'re| are) allowed to) (?:now ([^,;]+)|{_WHAT} (?:now|again)\b)",
    rf"{_START}{_WHAT} (?:can|may) be {_WHAT} {_FROM_NOW}\b",
)
_CONDITION = cue(r"\b(?:without|until|unless|before)\b")
_RELEASES = cue(
    rf"(?:\bno need to|\b(?:you|we) {DONT}(?: (?:need|have) to)?|^{DONT}(?: bother)?) {_WHAT} any ?more\b",
    r"\b(?:you|we) (?:no longer(?: (?:need|have) to)?|(?:can|have|'ve) stop(?:ped)?|stopped) ([^,;]+)",
    rf"\bi (?:no longer (?:want|need)(?: you to)? ([^,;]+)|{DONT} (?:want|need)(?: you to)? {_WHAT} any ?more\b)",
    rf"(?:^|\byou (?:can|may) )(?:skip|drop|leave out) {_WHAT} (?:from now on|going forward)",
    rf"{_START}{_IN_GENERAL}{_WHAT} (?:is|are)(?: optional {_FROM_NOW}| now optional"
    r"| no longer (?:needed|necessary)|(?:n'?t| not) (?:needed|necessary|required) any ?more)",
    rf"^we(?:'ve| have)? (?:got rid of|dropped|ditched) {_IN_GENERAL}([^,;]+)",
    rf"{_START}{_WHAT} (?:is|are) (?:no longer|not) (?:required|mandatory)",
    r"^we(?:'ve| have)? (?:switched|moved|migrated) (?:away from|from|off) (\S+)",
)
_CHANGE = cue(
    _SECOND_THOUGHTS.pattern,
    rf"\b(?:any ?more|no longer|after all|back (?:on|to using)|feel free|(?:is|are) {_FINE}|{_SAID})\b",
    rf"\b(?:that|my|our|your|earlier) {_RULE}\b|{_START}(?:{_FORGET}|disregard|no more|stop \w+ing)\b",
)
# The words of giving and taking back a rule, which say nothing of its subject.
_FRAME = frozenset(
    query_terms(
        "always never ever must forget ignore disregard scrap scratch nevermind mind drop cancel remove lift withdraw "
        "delete kill get got rid outdated mistake care "
        "revoke retire ditch rule instruction policy convention restriction ban requirement preference said told asked "
        "thing stuff business longer apply hold stand valid anymore gone dead obsolete void take back changed earlier "
        "fine okay allowed now going forward future use using add adding make sure need want prefer actually "
        "everything avoid stop instead rather time many say tell remember yesterday nvm wrong"
    )
)
# A project has one of each, so a rule that asks for another ends the rule that asked for the first.
_ALTERNATIVES = [
    frozenset(query_terms(names))
    for names in (
        "npm pnpm yarn bun",
        "pip uv poetry pipenv conda",
        "jest vitest mocha",
        "pytest unittest",
        "tabs spaces",
        "single double",
        "absolute relative",
        "british american",
        "english german french spanish portuguese italian dutch russian chinese japanese korean",
    )
]
_USE_FOR = cue(r"\buse (?P<means>\S+(?: \S+)?) (?:for|as|to) (?P<end>[^,;.]+)")
_LEAD_INS = frozenset(query_terms("git run new write put include"))
_AS_WELL = cue(r"\b(?:also|too|as well)\b")
_MOST = 10

Form = Literal["names", "takes_back", "allows", "go_ahead", "releases", "stops", "new_rule"]


@dataclass(frozen=True)
class Withdrawal:
    words: str
    """The sentence, exactly as in the prompt."""
    form: Form
    subject: str


def withdrawals(prompt: str, *, scripted: bool = False) -> list[Withdrawal]:
    """What may take a rule back in a cleaned prompt. Only the stored rules can tell whether it does.

    A script's orders are for its own run, so there only words that speak of a rule or of a change of mind count.
    """
    firm = [sentence for sentence in own_sentences(prompt) if sentence.is_firm]
    rethinks = any(_SECOND_THOUGHTS.search(sentence.plain) for sentence in firm)
    found = [each for sentence in firm for each in _of_sentence(sentence, rethinks)]
    if scripted:
        return [each for each in found if each.form not in ("go_ahead", "stops")][:_MOST]
    # "From now on don't push" is too short to be lifted as a rule, but it does end one.
    short = [each.text for each in firm if LASTING.search(each.plain) and not statements(each.text)]
    rules = [*(each.text for each in statements(prompt)), *short]
    return [*found, *(Withdrawal(text, "new_rule", text) for text in rules)][:_MOST]


def meant(withdrawal: Withdrawal, rules: Mapping[str, str], latest: str | None = None) -> list[str]:
    """The keys of the rules that it takes back. "That rule" means `latest`, the last one of its conversation."""
    if withdrawal.form == "names" and not subject_of(withdrawal.subject):
        return [latest] if latest and re.search(rf"(?i)\b{_RULE}", withdrawal.subject) else []
    if withdrawal.form in ("names", "takes_back"):
        return _named(withdrawal, rules)
    return [key for key, rule in rules.items() if rule != withdrawal.words and _contradicts(withdrawal, rule)]


def may_withdraw(prompt: str) -> bool:
    """A looser test than `withdrawals`. It only leads to a hint, and only if the prompt is near a stored rule."""
    return any(_CHANGE.search(sentence.plain) for sentence in own_sentences(prompt) if sentence.is_firm)


def nearest(prompt: str, rules: Mapping[str, str]) -> str | None:
    """The key of the rule whose subject the prompt repeats most of, if that is enough to be worth a mention."""
    said = set(subject_of(prompt))
    subjects = {key: set(subject_of(rule)) for key, rule in rules.items()}
    shares = {
        key: _share(each, said) for key, each in subjects.items() if len(each & said) > 1 or each & said - ROUTINE_TERMS
    }
    return max((key for key, share in shares.items() if share > 0.3), key=shares.__getitem__, default=None)


def subject_of(text: str) -> list[str]:
    """The terms that say what a rule or a prompt is about, in order."""
    # With nothing else in a text, `query_terms` gives its stop words, so one word of the frame is always added.
    return [term for term in query_terms(f"{text.replace('-', ' ')} rule") if term not in _FRAME]


def _of_sentence(sentence: Sentence, rethinks: bool) -> list[Withdrawal]:
    # The quotation in `forget the "no tabs" rule` is the subject, so the cue is sought without it and the subject with.
    text, spoken = sentence.text, sentence.text.replace("’", "'")
    if _NAMES_A_RULE.search(sentence.plain) and not _OTHER_RULES.search(sentence.plain):
        return [Withdrawal(text, "names", text)]
    found = [Withdrawal(text, "takes_back", text)] if _TAKES_BACK.search(sentence.plain) else []
    forms: list[tuple[Form, re.Pattern[str]]]
    forms = [("allows", _ALLOWS), ("go_ahead", _GO_AHEAD), ("releases", _RELEASES), ("stops", _STOPS)]
    if rethinks:
        forms += [("allows", _IS_FINE), ("go_ahead", _YOU_CAN)]
    for form, pattern in forms:
        if (match := pattern.search(sentence.plain)) and not re.search(r"(?i)\b(?:if|when|once)\b", sentence.plain):
            subject = " ".join(filter(None, match.groups()))
            quoted = " ".join(re.findall(r"`([^`]*)`", spoken))
            found.append(Withdrawal(text, form, re.sub(r"\bX\b", quoted.replace("\\", " "), subject)))
    return found


def _named(withdrawal: Withdrawal, rules: Mapping[str, str]) -> list[str]:
    """The rule that shares the most with the words, and its other wordings. A tie of different rules names none."""
    # What follows the first clause is often the next task, or the reason.
    clauses = [terms for clause in re.split(r"[,;:—–]| and ", withdrawal.subject) if (terms := set(subject_of(clause)))]
    if not clauses:
        return []
    said, subjects = set[str]().union(*clauses), {key: set(subject_of(rule)) for key, rule in rules.items()}
    shared = {}
    for key, subject in subjects.items():
        common = clauses[0] & subject
        heads = {part[0] for part in _stance(rules[key]) if part}
        telling = withdrawal.form == "names" or common & heads or common - ROUTINE_TERMS
        if telling and 2 * len(common) >= len(clauses[0]):
            shared[key] = len(said & subject)
    best = [key for key, count in shared.items() if count == max(shared.values())]
    alike = all(
        _share(subjects[key], subjects[best[0]]) > 0.5 or _share(subjects[best[0]], subjects[key]) > 0.5 for key in best
    )
    return best if alike else []


def _contradicts(withdrawal: Withdrawal, rule: str) -> bool:
    asked, forbidden = _stance(rule)
    subject = subject_of(withdrawal.subject)
    match withdrawal.form:
        case "allows":
            return _is_about(subject, forbidden)
        case "go_ahead":
            return _is_about(subject, forbidden) and set(forbidden) <= set(subject) and not _CONDITION.search(rule)
        case "releases":
            return _is_about(subject, asked)
        case "stops":
            return _is_about(subject, asked) and set(asked) <= set(subject)
    now_asked, now_forbidden = _stance(withdrawal.subject)
    # A ban with more to it only narrows the old rule. An order with much less to it may respect the old ban.
    if _is_about(now_forbidden, asked) and set(now_forbidden) <= set(asked):
        return True
    if _is_about(now_asked, forbidden) and _share(set(forbidden), set(now_asked)) > 0.7:
        return True
    if not (forbidden or now_forbidden or _AS_WELL.search(withdrawal.subject)) and (
        _has_other_means(withdrawal.subject, rule) or _swaps_one_term(withdrawal.subject, set(now_asked), set(asked))
    ):
        return True
    changed = set(subject) ^ set(subject_of(rule))
    return len(changed) == 2 < len(subject) == len(subject_of(rule)) and all(map(str.isdigit, changed))


def _has_other_means(new: str, old: str) -> bool:
    """As "use spaces for indentation" has after "use tabs for indentation"."""
    now, before = _USE_FOR.search(new), _USE_FOR.search(old)
    if not now or not before:
        return False
    same_end = subject_of(now["end"]) == subject_of(before["end"]) != []
    return same_end and set(subject_of(now["means"])).isdisjoint(subject_of(before["means"]))


def _swaps_one_term(words: str, new: set[str], old: set[str]) -> bool:
    """As "use double quotes" does after "use single quotes". But "run ruff first" only adds to "run mypy first"."""
    if len(new - old) != 1 or len(old - new) != 1:
        return False
    is_instead = bool(new & old and re.search(r"(?i)\binstead\b", words))
    return is_instead or any(new ^ old <= names for names in _ALTERNATIVES)


def _stance(rule: str) -> tuple[list[str], list[str]]:
    """The terms of what a rule asks for, and of what it forbids. Its reason is neither."""
    bare = _SECOND_THOUGHTS.sub(" ", LASTING.sub(" ", rule.replace("’", "'")))
    first = re.split(r"(?i)[.!] | because | since ", bare)[0]
    asked, forbidden = "", ""
    for clause in re.split(r"[,;:]| but ", first):
        before, *after = NEGATION.split(clause, maxsplit=1)
        # In "commits must not be squashed", the words before the negation are part of what is forbidden.
        if after and not re.search(r"(?i)instead of|rather than|\buse\b.*\bnot\b", clause):
            before, after = "", [*after, before]
        asked, forbidden = f"{asked} {before}", " ".join([forbidden, *after])
    return subject_of(asked), subject_of(forbidden)


def _is_about(subject: list[str], part: list[str]) -> bool:
    """Whether the words have the term that this part of a rule begins with, and little that it lacks."""
    opening = part[1:2] if part[1:] and part[0] in _LEAD_INS else part[:1]
    return bool(opening) and opening[0] in subject and _share(set(subject), set(part)) > 0.6


def _share(terms: set[str], among: set[str]) -> float:
    return len(terms & among) / len(terms) if terms else 0.0
