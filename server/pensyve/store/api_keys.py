"""The gateway's named keys. Only a key's hash is stored."""

from __future__ import annotations

import hashlib
import secrets
from datetime import datetime
from typing import Any

from pydantic import Field

from pensyve.errors import InvalidInput, NotFound, StateConflict
from pensyve.models.base import Model
from pensyve.models.fields import Name, Role, Time
from pensyve.store.protocol import Session, Store

# A key is looked up before its tenant is known. Names lose their outer spaces, so no tenant can have this one.
_REGISTRY = " keys"


class ApiKey(Model):
    name: Name = Field(description="The holder: the `user_id` and `author` of what the key writes")
    namespace: Name
    role: Role
    created_at: Time
    revoked_at: Time | None = None


def digest(secret: str) -> str:
    """A plain hash is enough: a named key is 256 random bits."""
    return hashlib.sha256(secret.encode("utf-8", "replace")).hexdigest()


async def create(store: Store, name: str, tenant: str, role: str, now: datetime) -> str:
    """The new key's secret, which cannot be had again."""
    key = ApiKey.parse({"name": name, "namespace": tenant, "role": role, "created_at": now})
    secret = f"psy_{secrets.token_urlsafe(32)}"
    async with store.write(_REGISTRY) as session:
        if any(held.namespace == key.namespace for held in await _held_by(session, key.name)):
            raise StateConflict(f"{key.name} has a key for {key.namespace} already; revoke it, or choose another name")
        await session.run(
            "INSERT INTO api_keys (namespace, digest, name, tenant, role, created_at)"
            " VALUES (:namespace, :digest, :name, :tenant, :role, :now)",
            digest=digest(secret),
            name=key.name,
            tenant=key.namespace,
            role=key.role,
            now=now,
        )
    return secret


async def revoke(store: Store, name: str, tenant: str | None, now: datetime) -> ApiKey:
    """The row stays, so that a gateway whose last key was revoked does not fall open."""
    async with store.write(_REGISTRY) as session:
        held = [key for key in await _held_by(session, name.strip()) if tenant in (None, key.namespace)]
        if not held:
            raise NotFound(f"no live key is called {name}; `pensyve keys list` shows them")
        if len(held) > 1:
            raise InvalidInput(f"{name} has keys for {', '.join(key.namespace for key in held)}; give --namespace")
        await session.run(
            "UPDATE api_keys SET revoked_at = :now"
            " WHERE namespace = :namespace AND name = :name AND tenant = :tenant AND revoked_at IS NULL",
            name=held[0].name,
            tenant=held[0].namespace,
            now=now,
        )
    return held[0].but(revoked_at=now)


async def find(store: Store, secret: str) -> ApiKey | None:
    async with store.read(_REGISTRY) as session:
        found = await _select(session, "digest = :digest AND revoked_at IS NULL", digest=digest(secret))
    return found[0] if found else None


async def every(store: Store) -> list[ApiKey]:
    """Revoked keys too."""
    async with store.read(_REGISTRY) as session:
        return await _select(session, "TRUE")


async def ever_made(store: Store) -> bool:
    async with store.read(_REGISTRY) as session:
        return bool(await session.run("SELECT 1 AS found FROM api_keys WHERE namespace = :namespace LIMIT 1"))


async def _held_by(session: Session, name: str) -> list[ApiKey]:
    return await _select(session, "name = :name AND revoked_at IS NULL", name=name)


async def _select(session: Session, where: str, **params: Any) -> list[ApiKey]:
    rows = await session.run(
        "SELECT name, tenant, role, created_at, revoked_at FROM api_keys"
        f" WHERE namespace = :namespace AND {where} ORDER BY tenant, name, created_at",
        **params,
    )
    return [ApiKey(namespace=row.pop("tenant"), **row) for row in rows]
