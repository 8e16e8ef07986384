"""Redaction's misses and false alarms, on made-up secrets and on text that only looks like one.

    uv run python -m benchmarks.redaction

Each line of the two files is one text, with ⏎ for a line break. A value in «» is made up at run time, so that the
repository holds nothing shaped like a credential: «p» is a password, «g» a UUID, «w4-» four words joined by a hyphen,
and «h40» forty characters of an alphabet below.
"""

import json
import random
import re
import string
import uuid
from collections.abc import Iterator
from pathlib import Path

from pensyve.redaction import redact

DATA = Path(__file__).parent / "data/redaction"
ALPHABETS = {
    "a": string.ascii_letters + string.digits,
    "b": string.ascii_letters + string.digits + "+/",
    "h": "0123456789abcdef",
    "l": string.ascii_lowercase + string.digits,
    "u": string.ascii_uppercase + "234567",
}
WORDS = ("maple", "harbor", "velvet", "otter", "candle", "ripple", "summit", "walnut", "lantern", "meadow", "cobalt")
PASSWORDS = ("{word}{number}!", "{word}_{number}x", "{word}#{number}", "{word}@{number}", "{word}{number}")


def made_up(form: str, chance: random.Random) -> str:
    if form == "p":
        return chance.choice(PASSWORDS).format(word=chance.choice(WORDS).title(), number=chance.randrange(10, 9999))
    if form == "g":
        return str(uuid.UUID(int=chance.getrandbits(128), version=4))
    if form[0] == "w":
        return form[-1].join(chance.choices(WORDS, k=int(form[1:-1])))
    return "".join(chance.choices(ALPHABETS[form[0]], k=int(form[1:])))


def cases(name: str) -> Iterator[tuple[str, str, list[str]]]:
    """Each line, its text, and the values that were made up for it."""
    for line in (DATA / name).read_text(encoding="utf-8").splitlines():
        chance, parts = random.Random(line), re.split("[«»]", line.replace("⏎", "\n"))
        parts[1::2] = [made_up(form, chance) for form in parts[1::2]]
        yield line, "".join(parts), parts[1::2]


def leaks(text: str, values: list[str]) -> bool:
    """A secret is missed if any six characters of it in a row are left."""
    left = redact(text).text
    return any(value[start : start + 6] in left for value in values for start in range(len(value) - 5))


def main() -> None:
    secrets, innocent = list(cases("secrets.txt")), list(cases("innocent.txt"))
    missed = [line for line, text, values in secrets if leaks(text, values)]
    alarms = [line for line, text, _ in innocent if redact(text).kinds]
    counts = {"secrets": len(secrets), "missed": len(missed), "innocent": len(innocent), "false_alarms": len(alarms)}
    print(json.dumps(counts | {"missed_lines": missed, "false_alarm_lines": alarms}, indent=1, ensure_ascii=False))


if __name__ == "__main__":
    main()
