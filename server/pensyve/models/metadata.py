"""A program's own labels on a memory: one flat JSON object."""

import json
import math
from collections.abc import Callable, Mapping
from typing import Annotated

from pydantic import BeforeValidator

METADATA_LIMIT = 4 * 1024

Value = str | bool | int | float | None
Labels = dict[str, Value]


def size(labels: Mapping[str, Value]) -> int:
    return len(json.dumps(labels, ensure_ascii=False, separators=(",", ":")).encode())


def pair(key: str, value: Value) -> str:
    """As JSON. Two pairs are equal if these texts are: 1 is 1.0, but neither "1" nor true."""
    plain = int(value) if isinstance(value, float) and value.is_integer() and abs(value) < 2**53 else value
    return json.dumps({key: plain}, ensure_ascii=False, separators=(",", ":"))[1:-1]


def joined(stored: Labels, given: Labels) -> Labels | None:
    """Both together, or None if they disagree on a key or would be past the limit."""
    both = stored | given
    agree = all(pair(key, value) == pair(key, both[key]) for key, value in stored.items())
    return both if agree and (both == stored or size(both) <= METADATA_LIMIT) else None


def cleaned(labels: Labels, clean: Callable[[str], str]) -> Labels:
    """Each value is cleaned alone and then behind its key, which may be all that marks it as a secret."""

    def one(key: str, value: Value) -> Value:
        if value is None or isinstance(value, bool):
            return value
        opening = f'"{key}": "'
        text = clean(f'{opening}{clean(str(value))}"').removeprefix(opening).removesuffix('"')
        return value if text == str(value) else text

    return {clean(key): one(clean(key), value) for key, value in labels.items()}


def _flat(labels: object, limit: int) -> object:
    if not isinstance(labels, Mapping):
        raise ValueError('is not a JSON object; give one such as {"team": "billing"}')
    for key, value in labels.items():
        if not isinstance(key, str) or not key:
            raise ValueError("has a key that is empty or not text; give each value a name")
        if not isinstance(value, Value) or (isinstance(value, float) and not math.isfinite(value)):
            raise ValueError(f"is not flat at {key[:60]!r}; give a string, a number, true, false or null")
    if (total := size(dict(labels))) > limit:
        raise ValueError(
            f"is {total:,} bytes, past the limit of {limit // 1024} KB; keep long text in the memory itself"
        )
    return labels


Metadata = Annotated[Labels, BeforeValidator(lambda labels: _flat(labels, METADATA_LIMIT))]
RedactedMetadata = Annotated[Labels, BeforeValidator(lambda labels: _flat(labels, 4 * METADATA_LIMIT))]
"""Redaction can lengthen it past the limit, and it must still be stored and restored."""
