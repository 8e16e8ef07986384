"""Importing what only an optional extra provides."""

from collections.abc import Iterator
from contextlib import contextmanager

from pensyve.errors import Unavailable


@contextmanager
def needs_gateway(command: str) -> Iterator[None]:
    try:
        yield
    except ModuleNotFoundError as error:
        raise Unavailable(
            f"`pensyve {command}` needs {error.name}; install Pensyve's `gateway` extra,"
            " as in `uv tool install '.[gateway]'` from its folder"
        ) from None
