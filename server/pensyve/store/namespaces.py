"""The namespaces table: each tenant's hash key, and the model that made its vectors."""

from __future__ import annotations

import hmac
import secrets
from collections.abc import Sequence

from pensyve.models.fields import normalised
from pensyve.store.protocol import Session
from pensyve.text.normal_form import FULL_STOPS, has_flag, normal_form


async def hash_key(session: Session) -> str:
    """The namespace's key. The first write makes it, so this needs a writing session."""
    rows = await session.run("SELECT hash_key FROM namespaces WHERE namespace = :namespace") or await session.run(
        "INSERT INTO namespaces (namespace, hash_key) VALUES (:namespace, :key) RETURNING hash_key",
        key=secrets.token_hex(32),
    )
    return str(rows[0]["hash_key"])


async def hash_keys(session: Session) -> list[str]:
    """Every key that a digest in this namespace may have been made with, its own first. This writes nothing."""
    rows = await session.run(
        "SELECT hash_key, 0 AS imported FROM namespaces WHERE namespace = :namespace"
        " UNION ALL SELECT hash_key, 1 FROM imported_keys WHERE namespace = :namespace ORDER BY imported, hash_key"
    )
    return [row["hash_key"] for row in rows]


async def add_hash_keys(session: Session, keys: Sequence[str]) -> None:
    """Those of another store, whose tombstones were imported."""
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
    rows = await session.run("SELECT model FROM namespaces WHERE namespace = :namespace")
    return rows[0]["model"] if rows else None


async def set_model(session: Session, name: str | None) -> None:
    await session.run("UPDATE namespaces SET model = :name WHERE namespace = :namespace", name=name)
