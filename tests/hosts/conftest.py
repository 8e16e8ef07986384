"""Machines with both real hosts. Only fetching the wheels and the model, once, uses the network."""

import fcntl
import hashlib
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from pensyve import bundle
from pensyve.embedding import DEFAULT_MODEL
from pensyve.embedding.model_files import locate
from pensyve.hosts.plugin_copy import copy_plugin
from tests.support.hosts import Machine
from tests.support.network import Network, NoNamespaceError
from tests.support.programs import need, unavailable


@pytest.fixture(scope="session")
def network():
    for program in ("unshare", "nsenter", "ip"):
        need(program)
    try:
        network = Network()
    except NoNamespaceError as error:
        unavailable(f"cannot make a network namespace: {error}")
    yield network
    network.close()


@pytest.fixture(scope="session")
def uv():
    """The program itself: a version manager's shim would not work in a scratch home."""
    ask = [need("uv"), "run", "--no-project", sys.executable, "-c", "import os; print(os.environ['UV'])"]
    return subprocess.check_output(ask, encoding="utf-8").strip()


@pytest.fixture(scope="session")
def programs(tmp_path_factory, uv):
    folder = tmp_path_factory.mktemp("programs")
    found = {name: need(name) for name in ("codex", "claude", "node", "git")} | {"uv": uv, "python3": sys.executable}
    for name, path in found.items():
        (folder / name).symlink_to(Path(path).resolve())
    return folder


@pytest.fixture(scope="session")
def wheels(pytestconfig, uv):
    """All that an install needs, kept between runs. One worker downloads it while the others wait."""
    constraints = bundle.FOLDER / "plugin/constraints.txt"
    folder = pytestconfig.cache.mkdir("wheels")
    done = folder / hashlib.sha256(constraints.read_bytes() + sys.version.encode()).hexdigest()
    with (folder / "lock").open("wb") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not done.exists():
            pip = [uv, "tool", "run", "--python", sys.executable, "pip"]
            subprocess.run([*pip, "download", "-qq", "--dest", folder, "-r", constraints, "hatchling"], check=True)
            done.touch()
    return folder


@pytest.fixture(scope="session")
def release(tmp_path_factory, worker_id, wheels):
    """The folder that the release command fills, once for all workers."""
    need("npm")
    if not (bundle.FOLDER / "clients/vscode/node_modules").is_dir():
        unavailable("clients/vscode has no node_modules; run `npm install` there, as .ci/tools.sh does")
    own = tmp_path_factory.getbasetemp()
    shared = own if worker_id == "master" else own.parent
    with (shared / "release.lock").open("wb") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (shared / "release").exists():
            offline = {"UV_OFFLINE": "1", "UV_FIND_LINKS": str(wheels), "npm_config_offline": "true"}
            command = [sys.executable, bundle.FOLDER / "release.py", own / "building"]
            subprocess.run(command, env=os.environ | offline, check=True)
            (own / "building").rename(shared / "release")
    return shared / "release"


@pytest.fixture(scope="session")
def plugin_folder(tmp_path_factory):
    return copy_plugin(tmp_path_factory.mktemp("source") / "pensyve plugin é")


@pytest.fixture(scope="session")
def repository(tmp_path_factory, plugin_folder):
    """The plugin as a git repository."""
    folder = shutil.copytree(plugin_folder, tmp_path_factory.mktemp("served") / "pensyve.git")
    git = [need("git"), "-C", folder, "-c", "user.name=test", "-c", "user.email=test@example.com"]
    for arguments in (["init", "-q"], ["add", "."], ["commit", "-q", "--no-gpg-sign", "-m", "Plugin"]):
        subprocess.run([*git, *arguments], check=True)
    return folder


@pytest.fixture(scope="session")
def new_machine(tmp_path_factory, network, programs, wheels):
    """Makes a machine on which Pensyve has never run. Its paths hold a space and another script."""
    cache = tmp_path_factory.mktemp("uv-cache")

    def make():
        machine = Machine(tmp_path_factory.mktemp("machine") / "Zoë 用户", network, programs)
        machine.use_wheels(wheels, cache)
        return machine

    return make


@pytest.fixture(scope="session")
def environments(new_machine, plugin_folder):
    builder = new_machine()
    builder.run("uv", "run", "--script", plugin_folder / "plugin/launch.py", "install")
    return builder.pensyve_home / "envs"


@pytest.fixture(scope="session")
def model_folder():
    return locate(DEFAULT_MODEL, download=True, progress=False).tokenizer.parent


@pytest.fixture
def machine(new_machine, environments, plugin_folder, model_folder):
    """A machine with an empty store, on which the server's environment and the model are ready."""
    machine = new_machine()
    machine.env["PENSYVE_MODEL"] = str(model_folder)
    machine.pensyve_home.mkdir(mode=0o700)
    (machine.pensyve_home / "envs").symlink_to(environments)
    machine.run("python3", plugin_folder / "plugin/launch.py", "install")
    return machine


@pytest.fixture(params=["codex", "claude"])
def host(request, machine, plugin_folder):
    """Each host in turn, with the plugin installed and its hooks approved."""
    host = getattr(machine, request.param)
    host.install(plugin_folder)
    return host
