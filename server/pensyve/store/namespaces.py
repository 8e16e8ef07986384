"""The namespaces table: each tenant's hash key, the model that made its vectors, and its audit log's head."""

from __future__ import annotations

import hmac
import secrets
from collections.abc import Sequence
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

from pensyve.models.fields import normalised
from pensyve.store.protocol import Session
from pensyve.text.normal_form import FULL_STOPS, has_flag, normal_form

_STATE = """
    SELECT hash_key, 0 AS imported, model, audit_count, audit_head FROM namespaces WHERE namespace = :namespace
    UNION ALL SELECT hash_key, 1, NULL, 0, '' FROM imported_keys WHERE namespace = :namespace
    ORDER BY imported, hash_key"""


class State(NamedTuple):
    own_key: str | None = None
    hash_keys: Sequence[str] = ()
    model: str | None = None
    audit_count: int = 0
    audit_head: str = ""


# A write asks for these many times, and only this module changes them.
_states: WeakKeyDictionary[Session, State] = WeakKeyDictionary()


async def state(session: Session) -> State:
    if session not in _states:
        rows = await session.tuples(_STATE)
        keys = [row[0] for row in rows]
        _states[session] = State(keys[0], keys, *rows[0][2:]) if rows and not rows[0][1] else State(hash_keys=keys)
    return _states[session]


async def hash_key(session: Session) -> str:
    """The namespace's key. The first write makes it, so this needs a writing session."""
    if (key := (await state(session)).own_key) is None:
        key = secrets.token_hex(32)
        await _change(session, "INSERT INTO namespaces (namespace, hash_key) VALUES (:namespace, :key)", key=key)
    return key


async def hash_keys(session: Session) -> list[str]:
    """Every key that a digest in this namespace may have been made with, its own first. This writes nothing."""
    return list((await state(session)).hash_keys)


async def add_hash_keys(session: Session, keys: Sequence[str]) -> None:
    """Those of another store, whose tombstones were imported."""
    _states.pop(session, None)
    await session.run_many(
        "INSERT INTO imported_keys (namespace, hash_key) VALUES (:namespace, :key) ON CONFLICT DO NOTHING",
        [{"key": key} for key in keys],
    )


def digest(key: str, text: str) -> str:
    """A text's keyed hash: equal for repeats, and of no use to someone who has only the hash."""
    form = normal_form(text)
    # Release 1.0.0 hashed "-V" as "-v". The mark keeps a new hash of "-v" from being taken for one of those.
    return _hashed(key, f"\0{form}" if has_flag(form) else form)


def digests(key: str, text: str) -> list[str]:
    """Every hash that a repeat of this text may have. Release 1.0.0 kept the full stop, and ignored a flag's case."""
    released = normalised(normal_form(text))
    return list({digest(key, text), *(_hashed(key, released + stop) for stop in ("", *FULL_STOPS))})


def _hashed(key: str, form: str) -> str:
    return hmac.digest(key.encode(), form.encode(), "sha256")[:16].hex()


async def model(session: Session) -> str | None:
    return (await state(session)).model


async def set_model(session: Session, name: str | None) -> None:
    await _change(session, "UPDATE namespaces SET model = :name WHERE namespace = :namespace", name=name)


async def set_audit_head(session: Session, number: int, head: str) -> None:
    sql = "UPDATE namespaces SET audit_count = :number, audit_head = :head WHERE namespace = :namespace"
    await _change(session, sql, number=number, head=head)


async def _change(session: Session, sql: str, **params: Any) -> None:
    _states.pop(session, None)
    await session.run(sql, **params)
