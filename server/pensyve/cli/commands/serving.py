"""The commands that serve a gateway or the web page, and manage a gateway's keys."""

from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from importlib.util import find_spec
from typing import Annotated, TypeVar

import anyio
from typer import Argument, Option, Typer

from pensyve.cli.output import print_json, print_table, say, warn
from pensyve.cli.running import AsJson, run
from pensyve.config import GatewaySettings, Settings, find_home, read_config
from pensyve.errors import Unavailable
from pensyve.files import printable
from pensyve.store import api_keys, open_store
from pensyve.store.protocol import Store

T = TypeVar("T")

_SHAPES_A_GATEWAY = {"port", "host", "api_keys", "rate_limit", "database_url", "namespace", "model", "extractor_model"}

keys = Typer(help="Make, list and revoke the gateway's named keys.", no_args_is_help=True, rich_markup_mode=None)

Holder = Annotated[str, Argument(help="The person or program that holds the key.")]


def serve(
    host: Annotated[str | None, Option(help="Address to bind; 127.0.0.1 unless PENSYVE_HOST says otherwise.")] = None,
    port: Annotated[int | None, Option(help="3000 unless PORT says otherwise; 0 takes a free one.")] = None,
) -> None:
    """Serve REST, MCP and the web page for a team."""
    with _needs_gateway("serve"):
        from pensyve.gateway.server import serve as serve_forever

    home, own = find_home(gateway=True), find_home()
    if unused := sorted(_SHAPES_A_GATEWAY.intersection(read_config(own)).difference(read_config(home))):
        warn(
            f"the gateway's settings are in {home / 'config.toml'}, so it does not use {', '.join(unused)} from"
            f" {own / 'config.toml'}; to set one for it, run `pensyve config` with PENSYVE_PATH={home}"
        )
    # A request waits for Postgres some twenty times, and each wait is cheaper with the uvloop of that extra.
    loop = {"use_uvloop": find_spec("uvloop") is not None}
    anyio.run(serve_forever, GatewaySettings.load(home, host=host, port=port), backend_options=loop)


def ui(
    no_open: Annotated[bool, Option("--no-open", help="Only print the link; start no browser.")] = False,
    port: Annotated[int, Option(min=0, max=65535, help="A port on 127.0.0.1; by default a free one.")] = 0,
) -> None:
    """Search, review and correct your memory on a web page."""
    with _needs_gateway("ui"):
        from pensyve.gateway.web.local import serve as serve_forever

    run(lambda client: serve_forever(client, port, browser=not no_open, announce=_announce))


def _announce(link: str) -> None:
    print(f"Your memory is at {link}\nThe link works once. Press Ctrl+C to stop.", flush=True)


@keys.command()
def create(
    name: Holder,
    namespace: Annotated[
        str | None, Option(help="The namespace that it opens; the gateway's own if not given.")
    ] = None,
    role: Annotated[str, Option(help="read, write or admin. Approving and erasing need admin.")] = "write",
    as_json: AsJson = False,
) -> None:
    """Make a key and print it, this once."""
    name, tenant = printable(name).strip(), printable(_settings().namespace if namespace is None else namespace).strip()
    secret = _with_store(lambda store: api_keys.create(store, name, tenant, role, datetime.now(UTC)))
    if as_json:
        print_json({"name": name, "namespace": tenant, "role": role, "key": secret})
        return
    say(secret)
    warn(f"this is {name}'s {role} key for {tenant}; only its hash is kept, so it cannot be shown again")


@keys.command("list")
def list_keys(as_json: AsJson = False) -> None:
    """Show every key, without its secret."""
    found = _with_store(api_keys.every)
    if as_json:
        print_json({"keys": [key.public() for key in found]})
    elif found:
        print_table(
            ["namespace", "role", "created", "revoked", "name"],
            (
                [k.namespace, k.role, k.created_at.date(), k.revoked_at.date() if k.revoked_at else "", k.name]
                for k in found
            ),
        )
    else:
        say("No keys yet. Make one with `pensyve keys create NAME`.")


@keys.command()
def revoke(
    name: Holder,
    namespace: Annotated[str | None, Option(help="Needed when the name has keys for several.")] = None,
    as_json: AsJson = False,
) -> None:
    """End a key at once, on every gateway. Its memories stay."""
    tenant = printable(namespace) if namespace else None
    key = _with_store(lambda store: api_keys.revoke(store, printable(name), tenant, datetime.now(UTC)))
    if as_json:
        print_json(key)
    else:
        say(f"Revoked {key.name}'s key for {key.namespace}.")


def _settings() -> Settings:
    return Settings.load(find_home(gateway=True))


def _with_store(job: Callable[[Store], Awaitable[T]]) -> T:
    async def opened() -> T:
        settings = _settings()
        if settings.url:
            warn("keys are kept in the gateway's own store and PENSYVE_URL is not used; run this where it serves")
        store = open_store(settings)
        try:
            return await job(store)
        finally:
            await store.close()

    return anyio.run(opened)


@contextmanager
def _needs_gateway(command: str) -> Iterator[None]:
    try:
        yield
    except ModuleNotFoundError as error:
        raise Unavailable(
            f"`pensyve {command}` needs {error.name}; install Pensyve's `gateway` extra,"
            " as in `uv tool install '.[gateway]'` from its folder"
        ) from None
