"""Outside programs that some tests need."""

import os
import shutil

import pytest

QUIET_CHROMIUM = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]


def unavailable(reason):
    """Skip the test with the reason; in CI, fail it."""
    (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


def need(name):
    """The program's path."""
    return shutil.which(name) or unavailable(f"{name} is not on PATH; .ci/tools.sh installs it")
