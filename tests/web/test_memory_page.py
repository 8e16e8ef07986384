import html
import re

import pytest
from playwright.async_api import expect

from pensyve.errors import NotFound
from pensyve.models.browsing import Details
from pensyve.models.reads import Inspect
from pensyve.models.writes import Remember
from tests.web.conftest import ON_BOTH_DATABASES


async def stored(agent, memory):
    return (await agent.call(Inspect(memory_id=memory.id))).memories[0]


async def test_a_correction_is_the_users_and_joins_the_timeline(page, visit, agent):
    old = await agent.call(Remember(entity="db", fact="The port is 5432."))
    await visit(f"memories/{old.id[:8]}")
    await page.keyboard.press("c")
    await page.get_by_label("What is true now").fill("The port is 5544.\nAsk before changing it.")
    await page.keyboard.press("Control+Enter")

    await expect(page.locator(".timeline .step strong")).to_have_text(["Corrected", "Stored"])
    await expect(page.locator(".timeline .text").last).to_have_text("The port is 5432.")
    _, new = (await agent.call(Inspect(memory_id=old.id))).history
    assert (new.content, new.source) == ("The port is 5544.\nAsk before changing it.", "user")
    assert page.url.endswith(new.id)


async def test_a_refused_correction_keeps_what_was_typed(page, visit, agent):
    memory = await agent.call(Remember(entity="db", fact="The port is 5432."))
    await visit(f"memories/{memory.id}#correct")
    await page.get_by_label("What is true now").fill("long " * 7000)
    await page.get_by_role("button", name="Save correction").click()
    await expect(page.locator("#notice")).to_contain_text("past the limit of 32 KB")
    await expect(page.get_by_label("What is true now")).to_have_value("long " * 7000)


async def test_pin_forget_undo_and_restore(page, visit, agent):
    memory = await agent.call(Remember(entity="db", fact="Dump before migrating."))
    await visit(f"memories/{memory.id}")
    badges = page.locator(".lead .badge")
    for key, shown in [("p", ["Pinned", "Approved"]), ("p", ["Approved"]), ("f", ["Approved", "Forgotten"])]:
        await page.keyboard.press(key)
        await expect(badges).to_have_text(shown)
    assert (await stored(agent, memory)).forgotten

    await page.keyboard.press("u")
    await expect(badges).to_have_text(["Approved"])
    await page.get_by_role("button", name="Forget").click()
    await page.get_by_role("button", name="Restore").click()
    await expect(badges).to_have_text(["Approved"])
    assert not (await stored(agent, memory)).forgotten


async def test_erasing_asks_first(page, visit, agent):
    memory = await agent.call(Remember(entity="people", fact="The night contact lives in Leeds."))
    await visit(f"memories/{memory.id}")
    await page.get_by_role("link", name="Erase").click()
    await expect(page.get_by_text("There is no undo.")).to_be_visible()
    assert await stored(agent, memory)

    await page.get_by_role("button", name="Erase for good").click()
    await expect(page.locator("#notice")).to_contain_text("Erased 1 memory")
    with pytest.raises(NotFound):
        await stored(agent, memory)


async def test_each_anchor_has_its_own_state(page, visit, agent, product):
    for name in ("kept.py", "gone.py"):
        (product.project / name).write_text(f"NAME = {name!r}\n", encoding="utf-8")
    files = ["billing.py::charge", "kept.py", "gone.py", "*.sql"]
    memory = await agent.call(Remember(entity="billing", fact="Charging is idempotent.", files=files))
    (product.project / "billing.py").write_text("def charge():\n    return 2\n", encoding="utf-8")
    (product.project / "gone.py").unlink()
    await visit(f"memories/{memory.id}")
    await expect(page.locator(".anchors .badge")).to_have_text(["Changed", "Unchanged", "Missing", "Applies here"])


async def test_another_projects_memory_is_neither_judged_by_this_folder_nor_tied_to_it(opened, agent, product):
    other = await agent.at(product.repo("other"))
    (other.workspace.root / "billing.py").write_text("def refund():\n    pass\n", encoding="utf-8")
    memory = await other.call(Remember(entity="billing", fact="Refunds are in billing.py."))
    path = f"/memories/{memory.id}"
    assert "Not checked" in (await opened.get(path)).text

    reply = await opened.submit(path, f"{path}/correct", content="Refunds and credits are in billing.py.")
    before, after = [await other.call(Details(memory_id=id_)) for id_ in (memory.id, reply.url.path[-36:])]
    assert (after.project, after.anchors) == (before.project, before.anchors)


async def test_metadata_shows_as_a_filter_must_give_it(opened, agent):
    labels = {"ticket": 812, "code": "812", "urgent": True, "owner": None, "<b>": "é<i>"}
    labelled = await agent.call(Remember(entity="db", fact="The port is 5432.", metadata=labels))
    plain = await agent.call(Remember(entity="ci", fact="Builds run nightly."))

    [row] = re.findall(r"<dt>Metadata</dt><dd>(.*?)</dd>", (await opened.get(f"/memories/{labelled.id}")).text)
    pairs = [html.unescape(pair) for pair in re.findall(r"<div[^>]*>([^<]*)</div>", row)]
    assert pairs == ["ticket: 812", 'code: "812"', "urgent: true", "owner: null", '<b>: "é<i>"']
    assert "Metadata" not in (await opened.get(f"/memories/{plain.id}")).text


async def test_the_curve_places_today_by_how_far_the_memory_has_faded(page, visit, agent, clock):
    memory = await agent.call(Remember(entity="db", fact="The port is 5432."))
    strength = (await agent.call(Details(memory_id=memory.id))).strength
    clock.advance(days=365 * strength)
    await visit(f"memories/{memory.id}")
    await expect(page.locator(".retention .figure")).to_have_text("50% today")
    assert float((await page.locator(".plot circle").get_attribute("cy")).rstrip("%")) == pytest.approx(50, abs=0.1)


async def test_forms_work_without_scripts(browser, site, agent):
    memory = await agent.call(Remember(entity="db", fact="The port is 5432."))
    async with await browser.new_context(java_script_enabled=False) as context:
        page = await context.new_page()
        await page.goto(site.link)
        await page.get_by_text("The port is 5432.").click()
        await page.get_by_label("What is true now").fill("The port is 5544.")
        await page.get_by_role("button", name="Save correction").click()
        await expect(page.locator("#notice")).to_contain_text("Corrected")
    assert (await stored(agent, memory)).superseded_by


@ON_BOTH_DATABASES
async def test_the_confirmation_of_an_erase_lists_all_that_will_go(page, visit, agent):
    fact = Remember(entity="door", fact="The door code is on the whiteboard.")
    stored = await agent.call(fact)
    await agent.acting(project="another").call(fact)
    await agent.acting(user_id="teammate").call(fact.but(scope="user"))
    await visit(f"memories/{stored.id}/erase")
    await expect(page.locator("main .text")).to_have_count(2)
    await expect(page.get_by_text("Other users lose 1 personal memory too")).to_be_visible()
