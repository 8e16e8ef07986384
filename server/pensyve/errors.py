"""Every error that Pensyve raises on purpose. A message names the cause and the remedy, on one line."""


class PensyveError(Exception):
    """The base of all Pensyve's errors."""


class InvalidInput(PensyveError):
    """An argument, a setting or a file is malformed or past a limit."""


class NotFound(PensyveError):
    """No memory, episode or snapshot that the caller can see has this id."""


class StateConflict(PensyveError):
    """The change does not apply to the thing as it is now, such as correcting a memory twice."""


class NotAllowed(PensyveError):
    """The caller's key is missing or wrong, or its role does not cover the operation."""


class Unavailable(PensyveError):
    """The store, the gateway or the model cannot be used now; the same call may work later."""


class StoreBusy(Unavailable):
    """Another process held the store's write lock for too long."""


class StoreReadOnly(Unavailable):
    """The store can be read but not changed: its permissions, a full disk, or a newer format."""


class StoreCorrupt(Unavailable):
    """The store's file is damaged. It is left as it is."""
