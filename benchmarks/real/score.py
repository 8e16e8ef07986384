"""Counts what a replay gave against the labels. Counts add up across projects, and the figures are their shares."""

from collections import Counter

from benchmarks.real.projects import Conversation, Key, turns_of
from benchmarks.real.replay import Trace
from benchmarks.real.tracing import HINT, Sources, comes_from, notes_in, runs, without_hints
from benchmarks.real.transcripts import COMPACTED, Record, Turn

DURABLE = {"rule", "decision"}


def count(conversations: list[Conversation], labels: dict[Key, Record], trace: Trace) -> Counter[str]:
    turns = turns_of(conversations)
    counts = captures(turns, labels, trace["lifted"])
    counts.update(lessons=len(trace["lessons"]), conflicts=sum(met for *_, met in trace["lessons"].values()))
    sources = Sources(turns)

    def helpful(context: str, key: Key) -> bool:
        helps = [(path, number) for path, number in labels[key]["helps"]]
        # A lesson is stored in the turn that taught it, or in the next.
        taught = {(path, number + late) for path, number in helps for late in (0, 1)}
        if any(lesson in context for lesson, (path, n, _) in trace["lessons"].items() if (path, n) in taught):
            return True
        return any(sources.credits(note, helps, key) for note in notes_in(context))

    # For each conversation, the notes and the turns that are still before the model.
    shown = {each["path"]: briefing for each, briefing in zip(conversations, trace["briefings"], strict=False)}
    said: dict[str, list[str]] = {path: [] for path in shown}
    for given in trace["turns"]:
        path, key = given["path"], (given["path"], given["n"])
        turn, label = turns[key], labels.get(key, {})
        context, at_tools = without_hints(given["injected"]), list(map(without_hints, given["at_tools"]))
        counts.update(turns=1, characters=len(given["injected"]) + sum(map(len, given["at_tools"])))
        counts.update(steps=len(at_tools), steps_noted=sum(map(bool, at_tools)))
        shown[path] += "\n" + context
        if turn["kind"] == "typed":
            hinted = bool(HINT.search(given["injected"]))
            own_lessons = [lesson for lesson, (stored_in, _, _) in trace["lessons"].items() if stored_in == path]
            counts.update(prompts=1, fired=bool(context), echo=_echoes(context, said[path], own_lessons))
            counts.update(hinted=hinted, durable_hinted=hinted and label.get("durable") in DURABLE)
        if turn["prompt"].startswith(COMPACTED):
            said[path], shown[path] = [], ""
        said[path].append(f"{turn['prompt']}\n{turn['answer']}")
        shown[path] += "\n" + "\n".join(at_tools)
        if label.get("needs") == "nothing" and label["form"] != "steering":
            counts.update(nothing=1, silent=not context)
        if label.get("needs") == "earlier":
            counts.update(earlier=1, hit=helpful(context, key), in_context=helpful(shown[path], key))
    return counts


def figures(counts: Counter[str]) -> dict[str, object]:
    def share(part: str, *whole: str) -> float | None:
        total = sum(counts[name] for name in whole)
        return round(counts[part] / total, 3) if total else None

    return {
        "capture_precision": share("lifted_right", "lifted_right", "lifted_wrong"),
        "capture_recall": share("durable_lifted", "durable"),
        "fire_rate": share("fired", "prompts"),
        "echo": share("echo", "fired"),
        "hit": share("hit", "earlier"),
        "in_context": share("in_context", "earlier"),
        "silent": share("silent", "nothing"),
        "tool_notes": share("steps_noted", "steps"),
        "characters": round(counts["characters"] / counts["turns"]),
        "hint_recall": share("durable_hinted", "durable"),
        "hint_rate": share("hinted", "prompts"),
        "conflicts": share("conflicts", "lessons"),
        "of": {name: counts[name] for name in ("prompts", "durable", "earlier", "nothing")},
    }


def _echoes(context: str, said: list[str], own_lessons: list[str]) -> bool:
    if said and any(lesson in context for lesson in own_lessons):
        return True
    return any(comes_from(note, text) for note in notes_in(context) if note for text in said)


def captures(turns: dict[Key, Turn], labels: dict[Key, Record], lifted: list[Record]) -> Counter[str]:
    durable = {key for key, label in labels.items() if label.get("durable") in DURABLE}
    borderline = {key for key, label in labels.items() if label.get("durable") == "borderline"}
    counts: Counter[str] = Counter()
    found: set[Key] = set()
    for memory in lifted:
        sources = {key for key, turn in turns.items() if comes_from(memory["content"], turn["prompt"])}
        right = {key for key in sources if _says(memory["content"], turns[key], labels.get(key, {}))}
        found |= right
        if right:
            counts["lifted_right"] += 1
        elif sources & durable or not sources & borderline:
            counts["lifted_wrong"] += 1
    counts.update(durable=len(durable), durable_lifted=len(durable & found))
    return counts


def _says(note: str, turn: Turn, label: Record) -> bool:
    """Whether a note has the durable words of this prompt, and not only another of its sentences."""
    phrases = (runs(turn["prompt"][start:end], 3) for start, end in label.get("spans", []))
    return any(len(phrase & runs(note, 3)) >= len(phrase) / 2 for phrase in phrases)
