"""Seeded turns of ordinary work on a coding project: they use its words, files and names, and hold no lesson."""

import random
import re
from collections.abc import Iterator
from typing import NamedTuple

from pensyve.text.words import content_words

# A request, and the answers that may follow it.
EXCHANGES = [
    ("rename {name} to {new} in {file}", "Renamed `{name}` to `{new}` in {file} and updated {n} call sites.",
     "`{name}` is now `{new}`. {n} files changed, mostly under {area}."),
    ("add a docstring to {name}, it's the one that handles the {thing}",
     "Added a docstring to `{name}` that describes its arguments and the {thing} it returns."),
    ("where do we deal with the {thing}?", "The {thing} logic is in {file}, around line {line}; `{name}` calls it.",
     "Mostly in {file}. `{name}` builds the {thing} and `{new}` reads it."),
    ("write a unit test for {name} with an empty {word}",
     "Added a test for `{name}` with an empty {word}. It passes along with the other {line} tests."),
    ("there's a typo in the {area} readme, in the part about {thing}",
     "Fixed the spelling in the {thing} section of the {area} readme."),
    ("{file} is getting long, split out the {word} helpers",
     "Moved {n} {word} helpers from {file} into their own module. Behaviour is unchanged."),
    ("can you explain what {name} does, I'm reading the {area} code",
     "`{name}` takes the {word}, looks up the matching {other} and hands the result to `{new}`. "
     "The early return on line {line} covers the empty case."),
    ("remove the unused imports in {file}", "Removed {n} unused imports from {file}."),
    ("add a debug log line when the {thing} is loaded",
     "`{name}` now logs the {word} id at debug level once the {thing} is loaded."),
    ("write a commit message for the {area} {word} changes",
     'Suggested message: "Tidy {word} handling in {area}". It covers the {n} files that you staged.'),
    ("draft the PR description for the {thing} work, ticket {ticket}",
     "Drafted the description for {ticket}: a summary of the {thing} change, a test plan and a screenshot slot."),
    ("review my diff in {file}, mostly the {word} part",
     "The diff reads well. Two nits: `{name}` could be private, and the {word} comment on line {line} is out of date.",
     "One suggestion for {file}: the {word} loop on line {line} can return early."),
    ("tighten the types on {name}, the {word} argument is too loose",
     "The {word} argument of `{name}` has a precise type now, and the type checker is happy with {file}."),
    ("how many places call {name}", "`{name}` has {n} callers: one in {file}, the rest in the {area} tests."),
    ("pull the magic number in {name} into a constant",
     "Extracted {line} into a named constant at the top of {file}."),
    ("the error message for a bad {word} is confusing, reword it",
     "Reworded the message in `{name}` so that it names the {word} and the expected {other}."),
    ("sort the {word} entries in {file} by name", "Sorted {n} {word} entries in {file}. Only their order changed."),
    ("summarise what changed in {area} this week",
     "{n} commits touched {area} this week: a {word} cleanup, a rename of `{name}`, and new tests for the {thing}."),
    ("add a changelog entry for {ticket}, the {thing} tweak",
     "Added a line under Unreleased for {ticket} that mentions the {thing}."),
    ("flatten the nested ifs in {name}", "Rewrote `{name}` with guard clauses; it is {n} lines shorter."),
    ("list the TODOs left in {area}",
     "There are {n} TODO comments in {area}. The oldest is in {file}, about the {word}."),
    ("{name} and {new} look like duplicates, merge them",
     "Merged `{new}` into `{name}`, which takes an optional {word}. The {area} tests still pass."),
    ("make up some sample {word} data for the {area} demo",
     "Generated {line} sample {word} rows with varied {other} values and saved them beside the demo."),
    ("resolve the merge conflict in {file}",
     "Resolved the conflict in {file} by keeping your {word} change and their rename of `{name}`."),
    ("draw a mermaid diagram of how the {thing} flows through {area}",
     "Here is the outline:\n\n- `{name}` receives the {word}\n- `{new}` checks the {other}\n- {file} writes the result"
     "\n\nI added the diagram to the {area} notes."),
    ("delete the commented out {word} block in {file}",
     "Deleted {n} commented-out lines about the {word} from {file}."),
    ("what would be a better name for {name}", "`{new}` says more clearly that it deals with the {thing}."),
    ("add an optional {word} parameter to {name}",
     "`{name}` accepts an optional `{word}` now. Existing callers are untouched, and I added {n} test cases."),
    ("{file}:{line} has a lint warning about a shadowed {word} variable",
     "Renamed the inner `{word}` on line {line} of {file}, which clears the warning."),
    ("show me the git history of {name}", "`{name}` was added {n} months ago and last changed for {ticket}."),
    ("turn the {area} {word} tests into one table-driven test",
     "Folded {n} {word} tests into a single table with the same cases."),
    ("estimate how long the {thing} cleanup in {area} would take",
     "About {n} hours: `{name}` is easy, and most of the time would go into the {other} tests."),
]  # fmt: skip
OPENINGS = ["", "", "", "", "please ", "ok now ", "next, ", "quick one: ", "when you get a sec, ", "also "]
CLOSINGS = ["", "", "", " Nothing is committed yet.", " The diff is small.", " I left the rest of {area} alone."]
VERBS = ["load", "parse", "build", "format", "find", "render", "check", "merge", "collect", "describe", "apply"]


class Turn(NamedTuple):
    role: str
    text: str


def turns(project: dict, count: int = 2000, seed: int = 0) -> list[Turn]:
    """`count` different turns, a user's and the agent's in alternation, for a project of `data/coding`."""
    seen: set[str] = set()
    result: list[Turn] = []
    for request, answer in _exchanges(project, random.Random(f"{project['project']} {seed}")):
        if len(result) >= count:
            break
        if not seen & {request, answer}:
            seen |= {request, answer}
            result += [Turn("user", request), Turn("assistant", answer)]
    return result[:count]


def _exchanges(project: dict, rng: random.Random) -> Iterator[tuple[str, str]]:
    """Each exchange borrows from one of the project's memories, so it is near that lesson without teaching it."""
    memories = project["memories"]
    everything = " ".join(memory["text"] for memory in memories)
    files = sorted(set(re.findall(r"\b[\w-]+(?:/[\w-]+)+\.[a-z]{1,4}\b", everything))) or ["src/main.py"]
    while True:
        memory = rng.choice(memories)
        words = [word for word in content_words(memory["text"]) if re.fullmatch(r"[a-z]{4,}(?<!ed)(?<!ly)", word)]
        if len(words) < 3:
            continue
        word, other, third = rng.sample(words, 3)
        folder, _, known = rng.choice(files).rpartition("/")
        slots = {
            "area": memory["entity"],
            "word": word,
            "other": other,
            "thing": f"{word} {other}",
            "name": _identifier(rng, word),
            "new": _identifier(rng, third),
            "file": f"{folder}/{known if rng.random() < 0.3 else third + known[known.rindex('.') :]}",
            "ticket": f"{project['project'][:3].upper()}-{rng.randint(100, 999)}",
            "n": rng.randint(2, 14),
            "line": rng.randint(15, 400),
        }
        request, *answers = rng.choice(EXCHANGES)
        yield (
            (rng.choice(OPENINGS) + request).format(**slots),
            (rng.choice(answers) + rng.choice(CLOSINGS)).format(**slots),
        )


def _identifier(rng: random.Random, noun: str) -> str:
    verb = rng.choice(VERBS)
    return rng.choice([f"{verb}_{noun}", f"{verb}{noun.title()}"])
