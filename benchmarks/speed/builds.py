"""The two builds: this checkout in the running environment, and release 1.0.0 in one of its own."""

import subprocess
import sys
import tempfile
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from tests.support.product import BIN, Product

ROOT = Path(__file__).parents[2]
RELEASE_COMMIT = "d1457cd"


@dataclass(frozen=True)
class Build:
    name: str
    plugin: Path
    bin: Path
    """The folder of its `pensyve`, `pensyve-mcp` and `python`."""


class Installed(Product):
    """One build with a home and a project, which are new unless they are given."""

    def __init__(self, build: Build, root: Path, home: Path | None = None, project: Path | None = None) -> None:
        super().__init__(root)
        self.build, self.home, self.project = build, home or self.home, project or self.project
        # Hosts' own files are looked for under HOME, and the model stays where it is.
        self.env.setdefault("HF_HOME", str(Path.home() / ".cache/huggingface"))
        self.env |= {"PENSYVE_PATH": str(self.home), "HOME": str(root), "PATH": "/usr/bin:/bin"}
        self.env.pop("PYTHONDONTWRITEBYTECODE", None)

    def command(self, name: str) -> list[Path]:
        return [self.build.bin / name]

    def launcher(self) -> list[Path]:
        """The command that a host runs, less `uv run`. The launcher finds the build's environment installed."""
        ask = "from launcher.environment import Environment; print(Environment().folder)"
        python, scripts = self.build.bin / "python", self.build.plugin / "plugin"
        folder = Path(subprocess.check_output([python, "-Bc", ask], cwd=scripts, env=self.env, text=True).strip())
        if not folder.exists():
            folder.mkdir(parents=True)
            (folder / "bin").symlink_to(self.build.bin)
            (folder / "ready").touch()
        return [python, scripts / "launch.py"]


@dataclass
class Bench:
    kept: Path
    """What takes long to make, and serves the next run too."""
    scratch: Path
    share: float

    this = Build("this", ROOT, BIN)

    @cached_property
    def release(self) -> Build:
        folder = self.kept / "release"
        build = Build("release", folder / "plugin", folder / "environment/bin")
        if not (build.bin / "pensyve").exists():
            print("installing release 1.0.0", file=sys.stderr)
            build.plugin.mkdir(parents=True, exist_ok=True)
            archive = subprocess.check_output(["git", "archive", RELEASE_COMMIT], cwd=ROOT)
            subprocess.run(["tar", "-x"], input=archive, cwd=build.plugin, check=True)
            subprocess.run(["uv", "venv", "-q", "--clear", "-p", sys.executable, build.bin.parent], check=True)
            install = ["uv", "pip", "install", "-q", "-p", build.bin / "python", "-c", "plugin/constraints.txt"]
            subprocess.run([*install, ".[gateway,postgres]"], cwd=build.plugin, check=True)
        return build

    @property
    def builds(self) -> tuple[Build, Build]:
        return self.this, self.release

    def installed(self, build: Build, home: Path | None = None, project: Path | None = None) -> Installed:
        return Installed(build, Path(tempfile.mkdtemp(dir=self.scratch)), home, project)

    def samples(self, usual: int) -> int:
        return max(round(usual * self.share), 2)
