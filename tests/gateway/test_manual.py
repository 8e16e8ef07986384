"""The REST page lists the routes that there are, and its examples run."""

import re
import subprocess
from pathlib import Path

import anyio

from tests.support.programs import need

PAGE = (Path(__file__).parents[2] / "docs" / "rest.md").read_text(encoding="utf-8")


async def test_the_page_has_a_row_for_each_route(gateway):
    described = {f"{method.upper()} {path}" for path, item in gateway.app.openapi()["paths"].items() for method in item}
    assert set(re.findall(r"(?m)^\| `([A-Z]+ /\S+)` \|", PAGE)) == described


async def test_the_examples_run(gateway):
    examples = "".join(re.findall(r"```sh\n(.*?)```", PAGE, re.DOTALL)).replace("http://localhost:3000", gateway.url)
    script = f'curl() {{ {need("curl")} --noproxy "*" -sS --fail-with-body "$@"; }}\n{examples}'
    done = await anyio.run_process(["sh", "-ec", script], check=False, stderr=subprocess.STDOUT)
    assert done.returncode == 0, done.stdout
    assert b'"memories_created":1' in done.stdout
