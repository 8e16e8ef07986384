"""The TypeScript and Go clients' own tests, each against a real gateway."""

import os
import re
import shutil
import subprocess
from pathlib import Path

import anyio
import pytest

from tests.support import typescript
from tests.support.programs import need

pytestmark = pytest.mark.slow

ROOT = Path(__file__).parents[2]
GO = ROOT / "clients" / "go"


async def run(command, folder, **env):
    done = await anyio.run_process(command, cwd=folder, env=os.environ | env, check=False, stderr=subprocess.STDOUT)
    assert done.returncode == 0, done.stdout.decode()
    return done.stdout.decode()


async def passes(gateway, command, folder):
    return await run(command, folder, GATEWAY_URL=gateway.url, GATEWAY_KEY=await gateway.key("ops", "admin"))


def example(language, gateway):
    [code] = re.findall(rf"```{language}\n(.*?)```", (ROOT / "docs/clients.md").read_text(encoding="utf-8"), re.DOTALL)
    return code.replace("http://localhost:3000", gateway.url)


async def test_typescript(gateway, tmp_path):
    await typescript.npm_run("build", "--outDir", tmp_path / "dist")
    shutil.copy(typescript.FOLDER / "package.json", tmp_path)
    tests = shutil.copytree(typescript.FOLDER / "test", tmp_path / "test")
    command = [need("node"), "--test-reporter=tap", tests / "client.test.js"]
    assert re.search(r"# pass [1-9]", await passes(gateway, command, tmp_path))


async def test_typescripts_types_are_this_gateways(gateway, tmp_path):
    spec, fresh, kept = tmp_path / "openapi.json", tmp_path / "schema.ts", typescript.FOLDER / "src" / "schema.ts"
    spec.write_bytes((await gateway.http().get("/openapi.json")).content)
    await typescript.npm_run("generate", spec, "--output", fresh)
    is_current = fresh.read_text(encoding="utf-8") == kept.read_text(encoding="utf-8")
    assert is_current, f"the API has changed; run: cp {fresh} {kept}"


async def test_the_typescript_example_checks_and_runs(gateway, tmp_path):
    package = tmp_path / "node_modules" / "pensyve-client"
    await typescript.npm_run("build", "--outDir", package / "dist")
    shutil.copy(typescript.FOLDER / "package.json", package)
    (tmp_path / "example.mts").write_text(example("ts", gateway), encoding="utf-8")
    tsc = [typescript.FOLDER / "node_modules/.bin/tsc", "--strict", "--skipLibCheck", "--module", "nodenext"]
    await run([*tsc, "example.mts"], tmp_path)
    assert await run([need("node"), "example.mjs"], tmp_path) == "Refunds take five days\ntrue\n"


async def test_the_go_example_runs(gateway, tmp_path):
    go = need("go")
    (tmp_path / "main.go").write_text(example("go", gateway), encoding="utf-8")
    await run([go, "mod", "init", "example"], tmp_path)
    await run([go, "mod", "edit", "-require", "pensyve@v0.0.0", "-replace", f"pensyve={GO}"], tmp_path)
    assert await run([go, "run", "."], tmp_path) == "Refunds take five days\n"


async def test_go(gateway):
    printed = await passes(gateway, [need("go"), "test", "-count=1", "-vet=off", "-v"], GO)
    assert "--- PASS" in printed
    assert "--- SKIP" not in printed
