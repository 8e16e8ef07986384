"""What people do in a browser that a page must survive: going back, double clicks, old tabs and half-typed text."""

from urllib.parse import urlsplit

import pytest
import uvicorn
from playwright.async_api import expect

from pensyve.gateway.server import address, listen
from pensyve.gateway.web.local import LocalSite
from pensyve.models.writes import Remember
from tests.support.remote import Server
from tests.web.test_review import RULES, offer_rules, reviews


@pytest.mark.parametrize("section", ["", "review"])
async def test_after_going_back_the_filter_names_the_project_that_is_shown(page, visit, agent, section):
    for project in ("alpha", "beta"):
        await agent.acting(project=project).call(Remember(entity="ci", fact=f"A rule of {project}.", pinned=True))
    await visit(section)
    for project in ("alpha", "beta"):
        await page.get_by_label("Project").select_option(project)
        await expect(page.locator("main .text")).to_have_text([f"A rule of {project}."])
    await page.go_back()
    await expect(page.locator("main .text")).to_have_text(["A rule of alpha."])
    await expect(page.get_by_label("Project")).to_have_value("alpha")
    await page.go_back()
    await expect(page.locator("main .text")).to_have_count(2)
    await expect(page.get_by_label("Project")).to_have_value("")


@pytest.mark.parametrize(("button", "review"), [("Approve", "approved"), ("Reject", None)])
async def test_a_double_click_decides_one_item(page, visit, agent, button, review):
    await offer_rules(agent)
    await visit("review")
    await page.locator(".item").first.get_by_role("button", name=button).click()
    await expect(page.locator(".item")).to_have_count(2)
    # The second half comes when the next item is under the pointer.
    await page.mouse.down(click_count=2)
    await page.mouse.up(click_count=2)
    await expect(page.locator("main")).not_to_have_attribute("aria-busy", "true")
    assert [(await reviews(agent)).get(rule) for rule in RULES] == [review, "pending", "pending"]

    await page.mouse.down()
    await page.mouse.up()
    await expect(page.locator(".item")).to_have_count(1)


async def test_a_tab_from_before_a_restart_says_that_it_is_locked(page, agent):
    def serving(site, listener):
        return Server(uvicorn.Config(site.app(), log_config=None, access_log=False, ws="none")).running(listener)

    site, listener = LocalSite(agent), listen("127.0.0.1", 0)
    home = address(listener)
    async with serving(site, listener):
        await page.goto(f"{home}/?token={site.token}")
        await page.get_by_role("link", name="Review").click()
        await expect(page.get_by_text("Nothing to review")).to_be_visible()
    loads = []
    page.on("request", lambda sent: sent.is_navigation_request() and loads.append(sent.url))
    async with serving(LocalSite(agent), listen("127.0.0.1", urlsplit(home).port)):
        await page.reload(wait_until="networkidle")
        await expect(page.get_by_role("heading", name="This page is locked")).to_be_visible()
    assert len(loads) == 1


async def test_a_half_typed_correction_outlives_other_changes(page, visit, agent):
    stored = await agent.call(Remember(entity="db", fact="The port is 5432."))
    await visit(f"memories/{stored.id}")
    await page.get_by_role("button", name="Correct").click()
    await page.get_by_label("What is true now").fill("The port is 64")
    await page.get_by_role("button", name="Pin").click()
    await expect(page.get_by_role("button", name="Unpin")).to_be_visible()
    await expect(page.get_by_label("What is true now")).to_be_visible()
    await expect(page.get_by_label("What is true now")).to_have_value("The port is 64")

    await page.get_by_role("button", name="Forget").click()
    await page.get_by_role("button", name="Restore").click()
    await expect(page.get_by_label("What is true now")).to_have_value("The port is 64")
