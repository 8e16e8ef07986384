"""Memory for coding agents. What `__all__` names is the Python API; everything else is internal."""

from typing import TYPE_CHECKING

from pensyve.errors import InvalidInput, NotAllowed, NotFound, PensyveError, StateConflict, Unavailable

if TYPE_CHECKING:
    from pensyve.models.memory import Memory
    from pensyve.sdk import AsyncPensyve, Pensyve

__version__ = "1.1.0"

__all__ = [
    "AsyncPensyve",
    "InvalidInput",
    "Memory",
    "NotAllowed",
    "NotFound",
    "Pensyve",
    "PensyveError",
    "StateConflict",
    "Unavailable",
    "__version__",
]


def __getattr__(name: str) -> object:
    # Imported on demand, so that the commands start without what they do not use.
    if name in __all__:
        from pensyve import sdk

        return getattr(sdk, name)
    raise AttributeError(f"module 'pensyve' has no attribute {name!r}")
