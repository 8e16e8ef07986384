"""The HTTP connection to a gateway, and how long each kind of caller waits on it."""

from __future__ import annotations

import time
from contextlib import suppress
from functools import cached_property
from pathlib import Path

import anyio
import httpx
from pydantic import TypeAdapter, ValidationError

from pensyve.config import Settings, is_loopback
from pensyve.errors import InvalidInput, NotAllowed, PensyveError, Unavailable
from pensyve.files import private_folder
from pensyve.models.base import R
from pensyve.remote import wire

_HURRY = 5.0
"""A caller whose deadline is nearer than this is a hook, which someone's prompt is waiting for."""
_HURRIED_WAIT = 2.5
_GLANCE = 0.3
_SLOW_FOR = 120.0
_CONNECT_WAIT = 5.0
_BYTES_A_SECOND = 4000
"""How fast a busy gateway embeds a batch, at the least."""


class KeyRefused(NotAllowed):
    """The gateway does not know the key, which says nothing about the request."""


class OverLimit(Unavailable):
    """The key is past its rate limit for `seconds` more."""

    def __init__(self, message: str, seconds: int) -> None:
        super().__init__(message)
        self.seconds = seconds


def hurried() -> bool:
    return _time_left() < _HURRY


class Link:
    def __init__(self, settings: Settings, slow_mark: Path) -> None:
        """`slow_mark` is a file that tells other processes of a gateway that has just failed to answer."""
        try:
            self._url = httpx.URL(settings.url or "")
        except httpx.InvalidURL as error:
            raise InvalidInput(
                f"PENSYVE_URL is not a URL ({error}); give one like https://memory.example.com"
            ) from None
        key = settings.api_key.get_secret_value().strip() if settings.api_key else ""
        if not key.isprintable():
            raise InvalidInput("PENSYVE_API_KEY holds a line break or a control character; copy the key again")
        self._headers = {b"content-type": b"application/json"}
        if key:
            self._headers[b"authorization"] = f"Bearer {key}".encode()
        self._slow_mark = slow_mark
        self.name = f"the gateway at {self._url.copy_with(userinfo=b'')}"

    async def send(self, operation: str, envelope: wire.Envelope, reader: TypeAdapter[R], wait: float) -> R:
        """`Unavailable` leaves it open whether the gateway acted."""
        http, body = self._http, envelope.model_dump_json()
        wait += len(body) / _BYTES_A_SECOND
        if hurried():
            # After one full wait, hooks only glance at the gateway, until it answers one or the mark is old.
            wait = min(wait, _GLANCE if self._slow() else _HURRIED_WAIT)
            # Just short of the hook's own deadline, so that the user is told of the gateway.
            wait = min(wait, max(_time_left() - _GLANCE, 1))
        started = time.monotonic()
        try:
            with anyio.fail_after(wait):
                response = await http.post(wire.path(operation), content=body)
        except (TimeoutError, httpx.TimeoutException):
            self._note_wait(time.monotonic() - started)
            raise Unavailable(f"{self.name} did not answer in time; check it and the network") from None
        except anyio.get_cancelled_exc_class():
            self._note_wait(time.monotonic() - started)
            raise
        except httpx.HTTPError as error:
            raise Unavailable(f"cannot reach {self.name} ({_cause(error)}); check it and PENSYVE_URL") from None
        with suppress(OSError):
            self._slow_mark.unlink(missing_ok=True)
        if response.status_code != httpx.codes.OK:
            raise self._error(response)
        try:
            return reader.validate_json(response.content)
        except ValidationError:
            raise Unavailable(
                f"the reply of {self.name} is not Pensyve's; check PENSYVE_URL and both versions"
            ) from None

    async def close(self) -> None:
        if http := vars(self).pop("_http", None):
            with anyio.CancelScope(shield=True):
                await http.aclose()

    @cached_property
    def _http(self) -> httpx.AsyncClient:
        local = is_loopback(self._url.host)
        try:
            return httpx.AsyncClient(
                base_url=self._url,
                headers=self._headers,
                timeout=httpx.Timeout(None, connect=_CONNECT_WAIT),
                # Loading the certificates is much of a cold hook's time, and plain HTTP never uses them.
                verify=self._url.scheme == "https",
                # A proxy from the environment cannot reach this machine's own loopback.
                mounts={"all://": None, "http://": None, "https://": None} if local else None,
            )
        except (OSError, ValueError, ImportError) as error:
            raise Unavailable(f"cannot reach {self.name} ({error}); check SSL_CERT_FILE and HTTPS_PROXY") from None

    def _error(self, response: httpx.Response) -> PensyveError:
        with suppress(ValueError, KeyError, TypeError):
            name, message = response.headers[wire.ERROR_HEADER], str(response.json()["error"])
            if response.status_code == httpx.codes.TOO_MANY_REQUESTS:
                return OverLimit(message, int(response.headers["retry-after"]))
            return KeyRefused(message) if "www-authenticate" in response.headers else wire.error_named(name, message)
        if response.status_code == httpx.codes.REQUEST_ENTITY_TOO_LARGE:
            return InvalidInput(f"a proxy before {self.name} found the request too large; raise its limit")
        if response.status_code == httpx.codes.NOT_FOUND and self._url.path.endswith(("/v1", "/mcp", "/ui")):
            return Unavailable(f"{self.name} was not found; leave /v1, /mcp or /ui off the setting url (PENSYVE_URL)")
        return Unavailable(f"{self.name} answered with HTTP {response.status_code}; check it and PENSYVE_URL")

    def _slow(self) -> bool:
        try:
            return abs(time.time() - self._slow_mark.stat().st_mtime) < _SLOW_FOR
        except OSError:
            return False

    def _note_wait(self, seconds: float) -> None:
        """A glance that fails proves little, and must not renew the mark, or a distant gateway would never be heard."""
        if seconds > 3 * _GLANCE:
            with suppress(OSError):
                private_folder(self._slow_mark.parent)
                self._slow_mark.touch(0o600)


def _time_left() -> float:
    return anyio.current_effective_deadline() - anyio.current_time()


def _cause(error: httpx.HTTPError) -> str:
    if "CERTIFICATE_VERIFY_FAILED" in str(error):
        return "its certificate is not trusted; SSL_CERT_FILE can name your authority's"
    return "no connection" if isinstance(error, httpx.ConnectError) else "the connection broke"
