"""The real gateway on a loopback port of this process, and the remote memory that talks to it."""

from contextlib import asynccontextmanager
from datetime import UTC, datetime

import anyio
import httpx
import pytest
import uvicorn

from pensyve.client import Client
from pensyve.config import GatewaySettings, Settings
from pensyve.gateway.access import Access, Identity
from pensyve.gateway.app import create_app
from pensyve.gateway.server import address, listen
from pensyve.gateway.upkeep import GatewayMemory
from pensyve.models.caller import Caller
from pensyve.remote import RemoteMemory
from pensyve.store import api_keys


class Server(uvicorn.Server):
    """Without uvicorn's polling, which would add a fifth of a second to each test."""

    @asynccontextmanager
    async def running(self, listener):
        self.config.load()
        self.lifespan = self.config.lifespan_class(self.config)
        await self.startup([listener])
        try:
            yield
        finally:
            with anyio.CancelScope(shield=True):
                for server in self.servers:
                    server.close()
                for connection in list(self.server_state.connections):
                    connection.transport.abort()
                for task in list(self.server_state.tasks):
                    task.cancel()
                await self.lifespan.shutdown()


class Gateway:
    """`trouble`, when set, is `async (app, scope, receive, send)` and stands between callers and the gateway."""

    def __init__(self, access, url):
        self.access, self.url, self.trouble = access, url, None
        self.app = create_app(access)
        self.opened = []

    async def __call__(self, scope, receive, send):
        if self.trouble and scope["type"] == "http":
            return await self.trouble(self.app, scope, receive, send)
        return await self.app(scope, receive, send)

    async def key(self, name, role="write", namespace="default"):
        return await api_keys.create(self.access.backend.store, name, namespace, role, datetime.now(UTC))

    def http(self, key=None):
        client = httpx.AsyncClient(
            base_url=self.url, headers={"Authorization": f"Bearer {key}"} if key else {}, trust_env=False, verify=False
        )
        self.opened.append(client.aclose)
        return client

    def remote(self, key=None, home=None, **caller):
        """A workstation's client, in the project `app`."""
        settings = Settings.load(home, url=self.url, api_key=key)
        backend = RemoteMemory(settings)
        self.opened.append(backend.close)
        return Client(backend, Caller(**{"project": "app", "user_id": "local", **caller}), settings)


@asynccontextmanager
async def running_gateway(home, encoder, clock, **settings):
    settings = GatewaySettings.load(home, **settings)
    backend, listener = GatewayMemory(settings, encoder=encoder, clock=clock), listen("127.0.0.1", 0)
    gateway = Gateway(Access(backend, settings, clock), address(listener))
    try:
        async with Server(uvicorn.Config(gateway, log_config=None, access_log=False, ws="none")).running(listener):
            yield gateway
    finally:
        for close in gateway.opened:
            await close()
        await backend.close()


@pytest.fixture
async def gateway(tmp_path, encoder, clock):
    """It has no keys until `await gateway.key(name)`."""
    async with running_gateway(tmp_path / "gateway", encoder, clock) as running:
        yield running


class _KeyedByCaller(RemoteMemory):
    """A caller's namespace, role and author come only from a key, so each such caller is given one."""

    def __init__(self, gateway):
        self._gateway = gateway
        self._backends = {}
        self._identities = {}
        gateway.access.identify = self._identify

    async def _identify(self, secret):
        return self._identities[secret]

    async def call(self, request, caller):
        secret = f"{caller.namespace}/{caller.role}/{caller.author}".encode().hex()
        if secret not in self._backends:
            self._identities[secret] = Identity(None, caller.namespace, caller.role, caller.author)
            self._backends[secret] = self._gateway.remote(secret).backend
        return await self._backends[secret].call(request, caller)

    async def keep_up(self, caller):
        pass

    async def close(self):
        pass


@pytest.fixture
def remote_backend(gateway):
    return _KeyedByCaller(gateway)
