"""The pins resolve, with wheels alone, for the machines that users have. This asks the package index."""

import os
import subprocess
import sys

import pytest
from packaging.specifiers import SpecifierSet

from pensyve import bundle
from tests.support.programs import need

pytestmark = pytest.mark.slow

# uv's name for the platform, what Python says there, and whether the model can run.
PLATFORMS = [
    ("aarch64-apple-darwin", ("darwin", "arm64", "13.0"), True),
    ("aarch64-apple-darwin", ("darwin", "arm64", "15.0"), True),
    ("x86_64-apple-darwin", ("darwin", "x86_64", "13.0"), True),
    ("x86_64-apple-darwin", ("darwin", "x86_64", "15.0"), True),
    ("x86_64-pc-windows-msvc", ("win32", "AMD64", ""), True),
    ("aarch64-pc-windows-msvc", ("win32", "ARM64", ""), True),
    ("x86_64-manylinux_2_28", ("linux", "x86_64", ""), True),
    ("aarch64-manylinux_2_28", ("linux", "aarch64", ""), True),
    ("x86_64-unknown-linux-musl", ("linux", "x86_64", ""), False),
]


@pytest.fixture
def installer(monkeypatch):
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    monkeypatch.syspath_prepend(bundle.FOLDER / "plugin")
    from launcher import installer

    return installer


@pytest.mark.parametrize(("target", "machine", "has_model"), PLATFORMS)
def test_the_oldest_and_the_newest_python_have_every_wheel(installer, target, machine, has_model):
    versions = list(SpecifierSet(installer.pythons(*machine)).filter(f"3.{minor}" for minor in range(30)))
    command = [need("uv"), "pip", "compile", "pyproject.toml", "--all-extras", "--only-binary", ":all:"]
    command += ["--no-header", "--no-annotate", "--python-platform", target, *installer.PINS]
    command += () if has_model else installer.WITHOUT_OPTIONAL
    variables = os.environ | {"MACOSX_DEPLOYMENT_TARGET": machine[2] or "13.0"}

    for version in (versions[0], versions[-1]):
        done = subprocess.run(
            [*command, "--python-version", version], cwd=bundle.FOLDER, env=variables, capture_output=True, text=True
        )
        assert done.returncode == 0, done.stderr
        assert ("onnxruntime==" in done.stdout) == has_model
