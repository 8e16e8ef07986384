"""The TypeScript client's folder, and the programs that it installs."""

import subprocess
from pathlib import Path

import anyio

from tests.support.programs import need, unavailable

FOLDER = Path(__file__).parents[2] / "clients" / "typescript"


async def npm_run(script, *arguments):
    npm = need("npm")
    if not (FOLDER / "node_modules").is_dir():
        unavailable("clients/typescript has no node_modules; run `npm install` there, as .ci/tools.sh does")
    command = [npm, "run", script, "--", *map(str, arguments)]
    done = await anyio.run_process(command, cwd=FOLDER, check=False, stderr=subprocess.STDOUT)
    assert done.returncode == 0, done.stdout.decode()
