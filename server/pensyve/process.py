"""Keeping one of Pensyve's own processes light. A program that uses the SDK keeps its own settings."""

import os
import sys


def quieten_libraries() -> None:
    """Call this before they are imported."""
    # numpy would start a spinning thread for each core, and our matrices are too small to gain by them.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # pydantic would open every installed package's metadata, to look for plugins.
    os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "1")


def share_one_heap() -> None:
    """glibc gives each thread a heap of its own, and each would keep what its longest text has needed."""
    m_arena_max = -8
    _ask_glibc("mallopt", m_arena_max, 1)


def return_free_memory() -> None:
    """glibc keeps what has been freed, and loading the model alone frees as much as its file holds."""
    _ask_glibc("malloc_trim", 0)


def _ask_glibc(name: str, *arguments: int) -> None:
    # A conversation's start comes through this module, and has no use for ctypes.
    import ctypes

    if sys.platform == "linux" and (function := getattr(ctypes.CDLL(None), name, None)):
        function(*arguments)
