import os
import subprocess
import sys
from pathlib import Path

import pytest

from pensyve.hosts.plugin_copy import copy_plugin
from tests.support.launcher import Launcher


@pytest.fixture
def plugin(tmp_path):
    return copy_plugin(tmp_path / "plügin folder")


@pytest.fixture
def pensyve_home(tmp_path):
    return tmp_path / "用户 Zoë's" / "memory"


@pytest.fixture
def variables(tmp_path, pensyve_home):
    """A user with no model, in a locale that has only ASCII."""
    return {
        "PATH": os.defpath,
        "HOME": str(pensyve_home.parent),
        "PENSYVE_PATH": "~/memory",
        "HF_HUB_OFFLINE": "1",
        "LC_ALL": "C",
        "PYTHONUTF8": "0",
        "PYTHONCOERCECLOCALE": "0",
    }


@pytest.fixture
def environment_folder(plugin, variables):
    """Gives the folder in which the plugin, as it now is, looks for its environment."""

    def find():
        code = "import os; from launcher.environment import *; os.write(1, bytes(Environment().folder))"
        output = subprocess.check_output([sys.executable, "-B", "-c", code], cwd=plugin / "plugin", env=variables)
        return Path(os.fsdecode(output))

    return find


@pytest.fixture
def install(environment_folder):
    """Stands the tests' own environment, with the real server, where an install would put one."""

    def install():
        folder = environment_folder()
        (folder / "bin").mkdir(parents=True)
        for name in ("python", "pensyve", "pensyve-mcp"):
            (folder / "bin" / name).symlink_to(Path(sys.executable).with_name(name))
        (folder / "ready").touch()
        return folder

    return install


@pytest.fixture
def launch(plugin, variables, tmp_path):
    launchers = []
    (tmp_path / "project").mkdir()

    def launch(*arguments, **constants):
        launchers.append(Launcher(plugin, variables, tmp_path / "project", *arguments, **constants))
        return launchers[-1]

    yield launch
    for launcher in launchers:
        launcher.close()
