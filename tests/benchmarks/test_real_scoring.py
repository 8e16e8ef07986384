import pytest

from benchmarks.real import injections, score
from benchmarks.real.tracing import Sources, comes_from, notes_in
from benchmarks.real.transcripts import COMPACTED

CAUSE = "The export hangs because the cursor is never closed after the last page"
OTHER = "Dark mode now follows the setting of the operating system"
RULE = "always write dates in the ISO form"
NOTE = f"- [0a1b2c3d, 2026-01-01, agent] conversation: {CAUSE}"
HINT = "<pensyve-hint>Store this if it lasts.</pensyve-hint>"


def turn(n, prompt, answer="", steps=()):
    return {"n": n, "kind": "typed", "prompt": prompt, "answer": answer, "steps": list(steps)}


def replayed(later, given, briefing="", **more):
    """An `old` conversation that found the cause, then a `new` one whose turns were given these notes."""
    old = [turn(1, "why does it hang", CAUSE), turn(2, f"Thanks for all of that work. {RULE}", OTHER)]
    conversations = [{"path": "old", "cwd": "/app", "turns": old}, {"path": "new", "cwd": "/app", "turns": later}]
    turns = [{"path": "old", "n": n, "injected": "", "at_tools": []} for n in (1, 2)]
    turns += [{"path": "new", "n": n, "injected": at[0], "at_tools": at[1:]} for n, at in enumerate(given, 1)]
    return conversations, {"briefings": ["", briefing, ""], "turns": turns, "lessons": {}, "lifted": [], **more}


def figures(labels, *arguments, **more):
    conversations, trace = replayed(*arguments, **more)
    return score.figures(score.count(conversations, labels, trace))


def test_a_note_is_traced_by_its_words_and_not_by_its_label():
    [note] = notes_in(NOTE)
    assert note.strip() == CAUSE
    assert comes_from(note, f"I looked. {CAUSE.upper()}!")
    assert not comes_from(note, "The export hangs because of the network")
    assert not comes_from("", CAUSE)


def test_a_turn_gets_no_credit_for_a_note_that_an_earlier_one_explains_better():
    partly = " ".join(CAUSE.split()[:9])
    sources = Sources({("a", 1): turn(1, partly), ("a", 2): turn(2, CAUSE), ("b", 1): turn(1, "again")})
    assert sources.credits(CAUSE, [("a", 2)], now=("b", 1))
    assert not sources.credits(CAUSE, [("a", 1)], now=("b", 1))
    assert sources.credits(CAUSE, [("a", 1)], now=("a", 2))


@pytest.mark.parametrize(
    ("given", "more", "hit", "in_context"),
    [
        ([NOTE], {}, 1, 1),
        ([OTHER], {}, 0, 0),
        (["", NOTE], {}, 0, 1),
        ([""], {"briefing": NOTE}, 0, 1),
        (["[feedbeef] Close cursors"], {"lessons": {"feedbeef": ["old", 2, False]}}, 1, 1),
    ],
)
def test_a_helpful_note_is_a_hit_only_at_the_prompt(given, more, hit, in_context):
    labels = {("new", 1): {"needs": "earlier", "helps": [["old", 1]]}}
    found = figures(labels, [turn(1, "it hangs again")], [given], **more)
    assert (found["hit"], found["in_context"]) == (hit, in_context)


def test_a_hint_is_no_note_and_steering_earns_no_silence():
    forms = ["standalone", "follow-up", "steering"]
    labels = {("new", n): {"needs": "nothing", "form": form} for n, form in enumerate(forms, 1)}
    found = figures(labels, [turn(n, "go on") for n in (1, 2, 3)], [[HINT], [NOTE], [""]])
    assert (found["silent"], found["hint_rate"]) == (0.5, 0.2)


@pytest.mark.parametrize(("between", "echo"), [("go on", 1), (COMPACTED, 0)])
def test_the_open_conversation_is_an_echo_until_it_is_compacted(between, echo):
    later = [turn(1, "why", CAUSE), turn(2, between), turn(3, "and now")]
    assert figures({}, later, [[""], [""], [NOTE]])["echo"] == echo


def test_another_sentence_of_a_durable_prompt_is_a_wrong_capture():
    labels = {("old", 2): {"durable": "rule", "spans": [[29, 29 + len(RULE)]]}}
    found = figures(labels, [], [], lifted=[{"content": RULE}, {"content": "Thanks for all of that work."}])
    assert (found["capture_precision"], found["capture_recall"]) == (0.5, 1)


def test_a_note_at_a_file_is_shown_beside_the_file_the_prompt_and_the_turn_before():
    later = [turn(1, "hello", "Ready."), turn(2, "mend the export", steps=[{"read": "/app/export.py"}])]
    [text] = injections.described("app", *replayed(later, [[HINT], ["", NOTE]]))
    shown = [line.strip() for line in text.splitlines() if line.startswith(" ")]
    assert shown == ["hello", "Ready.", "mend the export", "export.py", NOTE]
