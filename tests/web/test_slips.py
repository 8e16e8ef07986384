"""What people do in a browser that a page must survive: going back, double clicks, old tabs and half-typed text."""

from urllib.parse import urlsplit

import pytest
import uvicorn
from playwright.async_api import expect

from pensyve.gateway.server import address, listen
from pensyve.gateway.web.local import LocalSite
from pensyve.models.trust import Forget, Pin
from pensyve.models.writes import Remember
from tests.support.remote import Server
from tests.web.conftest import ON_BOTH_DATABASES
from tests.web.test_review import RULES, offer_rules, reviews

pytestmark = ON_BOTH_DATABASES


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


async def test_why_begins_with_a_sentence(page, visit, agent):
    await agent.call(Remember(entity="billing", fact="Invoices are rounded per line."))
    await visit("?q=how+are+invoices+rounded")
    await page.get_by_text("Why?").click()
    sentence = await page.locator(".reasons > :first-child").inner_text()
    assert sentence.startswith("A good match: it ")
    assert not any(character.isdigit() for character in sentence)


@pytest.mark.parametrize("button", ["Keep newer", "Keep both"])
async def test_a_conflict_that_was_settled_wrongly_is_undone_at_once_or_later(page, visit, agent, button):
    older = await agent.call(Remember(entity="api", fact="The API listens on port 8080."))
    await agent.call(Remember(entity="api", fact="The API listens on port 9090."))
    await visit("review")
    await page.locator(".item").get_by_role("button", name=button).click()
    await page.get_by_role("button", name="Undo").click()
    await expect(page.locator(".side mark")).to_have_text(["9090", "8080"])

    await page.locator(".item").get_by_role("button", name=button).click()
    await expect(page.get_by_text("Nothing to review")).to_be_visible()
    await visit(f"memories/{older.id}")
    await page.get_by_role("button", name="Take back the settlement").click()
    await expect(page.get_by_role("heading", name="May disagree with")).to_be_visible()


async def test_conflicts_that_share_a_memory_are_undone_together(page, visit, agent):
    for port in (7070, 8080, 9090):
        await agent.call(Remember(entity="api", fact=f"The API listens on port {port}."))
    await visit("review")
    await expect(page.locator(".item")).to_have_count(3)
    await page.get_by_label("Select all").check()
    await page.locator(".bulk").get_by_role("button", name="Keep both").click()
    await expect(page.get_by_text("Nothing to review")).to_be_visible()
    await page.get_by_role("button", name="Undo").click()
    await expect(page.locator(".item")).to_have_count(3)


async def test_an_approval_and_a_confirmation_are_undone(page, visit, agent, product):
    await agent.call(Remember(entity="git", fact=RULES[0], pinned=True))
    await agent.call(Remember(entity="billing", fact="Charging is idempotent.", files=["billing.py::charge"]))
    (product.project / "billing.py").write_text("def charge():\n    return 2\n", encoding="utf-8")
    await visit("review")
    for button in ("Approve", "Still true"):
        await page.locator(".item").get_by_role("button", name=button).click()
        await expect(page.locator(".item")).to_have_count(1)
        await page.get_by_role("button", name="Undo").click()
        await expect(page.locator(".item")).to_have_count(2)


async def test_what_a_teammate_did_to_a_rule_or_a_fact_is_reviewed_as_such(page, visit, agent):
    teammate = agent.acting(user_id="teammate", role="write")
    rule = await agent.acting(source="user").call(Remember(entity="git", fact=RULES[0], pinned=True))
    await teammate.call(Forget(memory_id=rule.id))
    await teammate.call(Pin(memory_id=(await agent.call(Remember(entity="dates", fact=RULES[2]))).id))
    await visit("review")
    await page.locator("#forget .item").get_by_role("button", name="Restore").click()
    await expect(page.locator(".item")).to_have_count(1)
    await page.locator("#pin .item").get_by_role("button", name="Decline").click()
    await expect(page.get_by_text("Nothing to review")).to_be_visible()
    assert await reviews(agent) == {RULES[0]: "approved", RULES[2]: None}


async def test_forgotten_memories_are_searched_in_any_case_and_as_of_a_day(page, visit, agent):
    facts = {
        "Der Ölpreis steigt.": "2025-01-10",
        "DER ÖLPREIS FÄLLT.": "2025-03-10",
        "Der Zollpreis hält.": "2025-01-05",
    }
    for fact, day in facts.items():
        await agent.call(Forget(memory_id=(await agent.call(Remember(entity="markt", fact=fact, event_time=day))).id))
    await visit("?state=forgotten&q=ölpreis")
    await expect(page.locator("main .text")).to_have_text(["DER ÖLPREIS FÄLLT.", "Der Ölpreis steigt."])
    await visit("?state=forgotten&as_of=2025-02-01")
    await expect(page.locator("main .text")).to_have_text(["Der Ölpreis steigt.", "Der Zollpreis hält."])


async def test_the_confirmation_of_an_erase_lists_all_that_will_go(page, visit, agent):
    fact = Remember(entity="door", fact="The door code is on the whiteboard.")
    stored = await agent.call(fact)
    await agent.acting(project="another").call(fact)
    await agent.acting(user_id="teammate").call(fact.but(scope="user"))
    await visit(f"memories/{stored.id}/erase")
    await expect(page.locator("main .text")).to_have_count(2)
    await expect(page.get_by_text("Other users lose 1 personal memory too")).to_be_visible()
