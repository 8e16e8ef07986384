"""The docs name everything that users can use, and their examples run."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

import pensyve
from pensyve.config import GatewaySettings
from pensyve.mcp.tools import TOOLS
from pensyve.models.memory import Memory
from tests.support.product import BIN
from tests.support.surface import command_flags, public_methods

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def page(name):
    return (ROOT / name).read_text(encoding="utf-8")


def row(text, start):
    return next((line for line in text.splitlines() if re.match(rf"\| `{start}[` ]", line)), "")


def blocks(name, language):
    return re.findall(rf"```{language}\n(.*?)```", page(name), re.DOTALL)


@pytest.mark.parametrize(("command", "flags"), command_flags().items())
def test_each_command_has_a_row_with_exactly_its_flags(command, flags):
    cells = row(page("docs/cli.md"), command).split("|")
    assert len(cells) > 2, f"docs/cli.md lacks `{command}`"
    assert set(re.findall(r"--[a-z-]+", cells[2])) == set(flags) - {"--json"}


def test_each_setting_is_documented():
    names = {"PORT" if name == "port" else f"PENSYVE_{name.upper()}" for name in GatewaySettings.model_fields}
    assert set(re.findall(r"`(PENSYVE_\w+|PORT)`", page("docs/settings.md"))) == names - {"PENSYVE_PROJECTS"}


def test_each_tool_argument_memory_field_and_sdk_name_is_documented():
    tools, sdk = page("docs/tools.md"), page("docs/sdk.md")
    for name, tool in TOOLS.items():
        assert [field for field in tool.schema["properties"] if f"`{field}" not in row(tools, name)] == [], name
    assert [name for name in Memory.model_fields if not re.search(f'[`"]{name}[`"]', tools)] == ["anchors"]
    assert [name for name in public_methods(pensyve.Pensyve) if f"`{name}`" not in sdk] == []


@pytest.mark.parametrize("file", PAGES, ids=lambda file: file.name)
def test_links_lead_somewhere_and_every_shown_command_exists(file):
    text, commands = file.read_text(encoding="utf-8"), command_flags()
    links = re.findall(r"\]\((?!https?:)([^)#]+)", text)
    assert [link for link in links if not (file.parent / link).exists()] == []
    for words, rest in re.findall(
        r"(?m)(?:^|`|uv run |\$\()pensyve ([a-z]+(?: create| list| revoke| merge| split)?)([^`\n#|]*)", text
    ):
        if words not in ("keys", "projects"):
            assert set(re.findall(r"(?<= )--[a-z-]+", rest)) <= set(commands[words]), (words, rest)


def test_the_readme_lists_every_page():
    assert [file.name for file in PAGES[1:] if f"(docs/{file.name})" not in page("README.md")] == []


@pytest.mark.parametrize("name", ["README.md", "docs/cli.md", "docs/settings.md"])
def test_shell_examples_run(product, name):
    script = "".join(block for block in blocks(name, "sh") if block.startswith("pensyve "))
    assert script
    env = product.env | {"PATH": f"{BIN}{os.pathsep}{product.env['PATH']}"}
    subprocess.run(["sh", "-ec", script], cwd=product.project, env=env, stdin=subprocess.DEVNULL, check=True)


@pytest.mark.parametrize("program", blocks("docs/sdk.md", "python"), ids=["sync", "async"])
def test_python_examples_run(product, program):
    assert subprocess.run([sys.executable, "-c", program], cwd=product.project, env=product.env).returncode == 0
