"""The released extension in a real editor. That is slow to start, so this is one story."""

import json
import shlex

import pytest

from tests.support.editor import editor
from tests.support.product import BIN

pytestmark = pytest.mark.browser

SOURCE = (
    "import math\n\ndef charge(total):\n    return math.ceil(total)\n\ndef refund(order):\n    return order.undo()\n"
)
MARKUP = "Round up: [quit](command:workbench.action.quit) <b>now</b> $(bug) https://example.com"
RULE = "Run the migration check before each release."
STEPS = "Tag the commit\nPublish it"
BULLET = "--frozen is needed"  # Short, since Markdown wraps in a narrow pane.


async def test_lessons_follow_their_code_and_are_stored_found_and_reviewed(
    new_machine, release, model_folder, tmp_path
):
    machine = new_machine()
    machine.env["PENSYVE_MODEL"] = str(model_folder)
    shop, manual = machine.project, machine.project.with_name("manual")
    manual.mkdir()
    (shop / "billing.py").write_text(SOURCE, encoding="utf-8")
    (manual / "notes.md").write_text(BULLET, encoding="utf-8")
    machine.run(BIN / "pensyve", "remember", "billing", MARKUP, "--files", "billing.py::charge")
    machine.run(BIN / "pensyve", "remember", "release", RULE, "--pinned")
    machine.run(BIN / "pensyve", "remember", "steps", STEPS, "--pinned")
    workspace = tmp_path / "both.code-workspace"
    workspace.write_text(json.dumps({"folders": [{"path": str(shop)}, {"path": str(manual)}]}), encoding="utf-8")

    async with editor(machine, tmp_path / "editor", *release.glob("*.vsix"), workspace) as code:
        await code.page.get_by_role("button", name="Yes, I trust").click()
        await code.open("billing.py")
        await code.toasts.filter(has_text="The command was not found. Run").wait_for()
        await code.command("Notifications: Clear All Notifications")
        starts = install(machine)
        await code.command("Pensyve: Refresh")

        await check_that_markup_is_text(code)
        await check_that_typing_moves_a_lesson_and_saving_marks_it(code, starts)
        await check_the_review(code)
        await check_remembering_and_searching_in_each_folder(code)

    stored = {m["content"]: m for m in machine.pensyve("recall", "*", "--all-projects")["memories"]}
    assert stored[RULE]["review"] == "approved"
    assert stored[f"{STEPS} once"]["review"] == "approved"
    assert stored[BULLET]["project"] != stored[RULE]["project"]


def install(machine):
    """Where `setup` leaves the command, which is not on PATH. Returns a file that gets a line at each start."""
    command, starts = machine.pensyve_home / "bin/pensyve", machine.home / "starts"
    command.parent.mkdir()
    command.write_text(f'#!/bin/sh\necho "$2" >> ~/starts\nexec {shlex.quote(str(BIN / "pensyve"))} "$@"\n')
    command.chmod(0o700)
    return starts


async def check_that_markup_is_text(code):
    await code.lenses.filter(has_text="[quit](command:workbench.action.quit) <b>now</b>").wait_for()
    assert await code.lenses.locator(".codicon-bug").count() == 0
    await code.line("def charge").get_by_text("charge").hover()
    hover = code.page.locator(".monaco-hover", has_text=MARKUP)
    await hover.wait_for()
    assert await hover.locator("a, b").count() == 0
    await code.page.mouse.move(0, 0)


async def check_that_typing_moves_a_lesson_and_saving_marks_it(code, starts):
    before = starts.read_text()
    await code.line("import math").click()
    await code.page.keyboard.type("\n# one\n# two")
    # The hover is asked for afresh, where a lens might only have been carried along.
    await code.line("def charge").get_by_text("charge").hover()
    await code.page.locator(".monaco-hover", has_text=MARKUP).wait_for()
    await code.page.wait_for_timeout(3000)  # Longer than the extension waits before it asks again.
    assert starts.read_text() == before
    await code.page.mouse.move(0, 0)
    await code.page.keyboard.press("Escape")
    await code.line("math.ceil").click()
    await code.page.keyboard.type(" + 1")
    await code.page.keyboard.press("Control+s")
    await code.wait_for_lens("Code changed: Round up", above="def charge")


async def check_the_review(code):
    await code.page.locator(".pane-header", has_text="Pensyve Review").click()
    for text, choice in ((RULE, "Approve"), ("Round up", "Still true")):
        row = code.page.get_by_role("treeitem", name=text)
        await row.click()
        await code.lenses.get_by_text(choice, exact=True).click()
        await row.wait_for(state="detached")
    await code.lenses.filter(has_text="Round up", has_not_text="Code changed").wait_for()

    row = code.page.get_by_role("treeitem", name="Tag the commit")
    await row.click()
    await code.lenses.get_by_text("Edit and approve").click()
    await code.box.locator(".quick-input-title", has_text="New text").wait_for()
    await code.page.keyboard.press("End")
    await code.page.keyboard.type(" once\n")
    await row.wait_for(state="detached")


async def check_remembering_and_searching_in_each_folder(code):
    await code.line("order.undo").click()
    await code.command("Pensyve: Remember Selection")
    await code.answer("What should be remembered", "Refunds take five days")
    await code.wait_for_lens("Refunds take", above="def refund")

    await code.command("Pensyve: Search Memory")
    await code.answer("Search the memory of project", "how long is a refund?")
    await code.box.locator(".monaco-list-row", has_text="Refunds take").click()
    await code.line("Refunds take five days").wait_for()

    await code.open("notes.md")
    await code.line(BULLET).click(click_count=3)
    await code.command("Pensyve: Remember Selection")
    await code.answer("What should be remembered")
    await code.lenses.filter(has_text=BULLET).wait_for()
