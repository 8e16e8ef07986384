"""Who a key stands for, and how often it may ask."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

from pensyve.client import Client
from pensyve.config import GatewaySettings
from pensyve.errors import NotAllowed
from pensyve.gateway.failures import BadKey, RateLimited
from pensyve.gateway.rate_limit import RateLimit
from pensyve.memory import LocalMemory
from pensyve.memory.operation import Clock
from pensyve.models.caller import Caller
from pensyve.models.fields import Role
from pensyve.store import api_keys


@dataclass(frozen=True)
class Identity:
    key_id: str | None
    """The start of the key's hash; None on a gateway without keys."""
    namespace: str
    role: Role = "admin"
    name: str | None = None
    """Only a named key has one."""

    def caller(self, claims: Mapping[str, Any]) -> Caller:
        """The caller as claimed, except for what the key settles."""
        settled = {"namespace": self.namespace, "role": self.role, "author": self.name}
        if self.name:
            # A program that keeps its users apart by `user_id` must not have them silently merged.
            if claims.get("private") and claims.get("user_id") != self.name:
                raise NotAllowed(f"this key belongs to {self.name} and cannot act as another user; leave out user_id")
            settled["user_id"] = self.name
        return Caller.parse({"session": self.key_id, **claims, **settled})


class Access:
    def __init__(
        self, backend: LocalMemory, settings: GatewaySettings, clock: Clock = lambda: datetime.now(UTC)
    ) -> None:
        self.backend = backend
        self.settings = settings
        self._clock = clock
        listed = settings.api_keys.get_secret_value().split(",") if settings.api_keys else []
        self._shared = {api_keys.digest(key.strip()) for key in listed if key.strip()}
        self._locked = bool(self._shared)
        self._rate_limit = RateLimit(backend.store, settings.rate_limit)

    async def keyless(self) -> bool:
        """Whether anyone may ask. The first key ends that for good, without a restart."""
        self._locked = self._locked or await api_keys.ever_made(self.backend.store)
        return not self._locked

    async def identify(self, secret: str | None) -> Identity:
        if await self.keyless():
            return Identity(None, self.settings.namespace)
        if not secret:
            raise BadKey("this gateway needs a key; send it as `Authorization: Bearer KEY`, or set PENSYVE_API_KEY")
        # Hashes are compared, so the time taken tells nothing about a key.
        digest = api_keys.digest(secret)
        if digest in self._shared:
            return Identity(digest[:16], self.settings.namespace)
        if key := await api_keys.find(self.backend.store, secret):
            return Identity(digest[:16], key.namespace, key.role, key.name)
        raise BadKey("this key is unknown or revoked; ask the gateway's operator for a new one")

    async def count(self, identity: Identity) -> None:
        """Count a request against its key. Without keys there is a limit only if one was set."""
        if not self.settings.rate_limit or not (identity.key_id or "rate_limit" in self.settings.model_fields_set):
            return
        if wait := await self._rate_limit.count(identity.key_id or "open", self._clock()):
            raise RateLimited(self.settings.rate_limit, wait)

    def client(self, identity: Identity, **claims: Any) -> Client:
        """It has no workspace, so nothing that a caller sends can name a file here."""
        return Client(self.backend, identity.caller(claims), self.settings)

    async def namespaces(self) -> list[str]:
        """Every namespace that this gateway can serve."""
        keys = await api_keys.every(self.backend.store)
        return list(dict.fromkeys([self.settings.namespace, *(key.namespace for key in keys)]))
