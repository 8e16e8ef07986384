"""VS Code, as code-server in Chromium. Both run in a machine's namespace, so they reach no marketplace."""

import json
import os
import re
import shlex
import signal
import subprocess
from contextlib import asynccontextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import anyio
from playwright.async_api import async_playwright

from tests.support.programs import QUIET_CHROMIUM, need

SETTINGS = {
    "telemetry.telemetryLevel": "off",
    "extensions.autoCheckUpdates": False,
    "chat.disableAIFeatures": True,
    "git.enabled": False,
    "files.autoSave": "off",
    "editor.quickSuggestions": {"other": "off"},
    "workbench.startupEditor": "none",
    "workbench.secondarySideBar.defaultVisibility": "hidden",
}
_STANDS_ABOVE = """([text, above]) => {
    const find = (selector, words) => [...document.querySelectorAll(selector)]
        .find((element) => element.textContent.replaceAll("\\u00a0", " ").includes(words))?.getBoundingClientRect();
    const [lens, line] = [find(".codelens-decoration", text), find(".view-line", above)];
    return lens && line && Math.abs(line.top - lens.bottom) < 8;
}"""


class Editor:
    def __init__(self, page):
        self.page = page
        self.lenses = page.locator(".codelens-decoration a")
        self.toasts = page.locator(".notification-toast")
        self.box = page.locator(".quick-input-widget")

    async def command(self, title):
        await self.page.keyboard.press("F1")
        await self.box.locator("input[type=text]").fill(f">{title}")
        await self.box.locator(".monaco-list-row", has_text=title).first.click()

    async def open(self, name):
        await self.page.get_by_role("treeitem", name=name).dblclick()
        await self.page.locator(".tab.active", has_text=name).wait_for()

    async def answer(self, title, text=None):
        await self.box.locator(".quick-input-title", has_text=title).wait_for()
        if text is not None:
            await self.box.locator("input[type=text]").fill(text)
        await self.page.keyboard.press("Enter")

    def line(self, text):
        return self.page.locator(".view-line", has_text=text)

    async def wait_for_lens(self, text, above):
        await self.page.wait_for_function(_STANDS_ABOVE, arg=[text, above], polling=250)


@asynccontextmanager
async def editor(machine, data, extension, workspace):
    """`data` is a scratch folder with no space in its path, since conda-forge's script splits its arguments."""
    program, chromium = Path(need("code-server")), need("chromium")
    # Chromium keeps a socket here, whose path may have only 107 bytes.
    temporary = TemporaryDirectory(ignore_cleanup_errors=True)
    # It runs on the Node that is beside it.
    env = machine.env | {"PATH": f"{program.parent}:/usr/bin:/bin", "TMPDIR": temporary.name}
    server = [program, "--user-data-dir", data, "--extensions-dir", data / "extensions"]
    (data / "User").mkdir(parents=True)
    (data / "User/settings.json").write_text(json.dumps(SETTINGS), encoding="utf-8")
    machine.run(*server, "--install-extension", extension, variables=env)
    browser = data / "chromium"
    browser.write_text(
        f'#!/bin/sh\nexec {shlex.join(machine.network.command([chromium], env))} "$@"\n', encoding="utf-8"
    )
    browser.chmod(0o700)
    server += ["--auth", "none", "--bind-addr", "127.0.0.1:0", "--disable-telemetry", "--disable-update-check"]
    command = machine.network.command(server, env)
    with subprocess.Popen(command, stdout=subprocess.PIPE, encoding="utf-8", start_new_session=True) as process:
        try:
            url = await anyio.to_thread.run_sync(_address, process.stdout)
            async with async_playwright() as playwright:
                running = await playwright.chromium.launch(executable_path=browser, args=QUIET_CHROMIUM)
                page = await running.new_page(viewport={"width": 1200, "height": 800})
                page.set_default_timeout(120_000)
                await page.goto(f"{url}?workspace={workspace}")
                try:
                    yield Editor(page)
                finally:
                    # For whoever has to explain a failure.
                    await page.screenshot(path=data / "last.png")
        finally:
            os.killpg(process.pid, signal.SIGKILL)
            temporary.cleanup()


def _address(output):
    return next(found[1] for line in output if (found := re.search(r"listening on (http://\S+)", line)))
