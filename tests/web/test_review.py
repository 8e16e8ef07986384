import pytest
from playwright.async_api import expect

from pensyve.models.browsing import Browse
from pensyve.models.review import ReviewQueue
from pensyve.models.trust import Forget, Pin
from pensyve.models.writes import Remember
from tests.web.conftest import ON_BOTH_DATABASES

RULES = ["Never deploy on Fridays.", "Squash commits before merging.", "Write dates in ISO form."]


async def offer_rules(agent):
    return [await agent.call(Remember(entity=f"rule {n}", fact=rule, pinned=True)) for n, rule in enumerate(RULES)]


async def reviews(agent, state="live"):
    return {memory.content: memory.review for memory in (await agent.call(Browse(state=state))).memories}


async def test_one_key_settles_an_item_and_moves_on(page, visit, agent):
    await offer_rules(agent)
    await visit("review")
    await expect(page.locator("#waiting")).to_have_text("3")
    await page.keyboard.press("j")
    await page.keyboard.press("a")
    await expect(page.locator(".item:focus")).to_contain_text(RULES[2])
    await page.keyboard.press("r")
    await expect(page.locator("#waiting")).to_have_text("1")
    assert await reviews(agent) == {RULES[0]: "pending", RULES[1]: "approved"}
    assert await reviews(agent, "rejected") == {RULES[2]: "rejected"}


async def test_a_selection_is_settled_at_once_and_can_be_undone(page, visit, agent):
    await offer_rules(agent)
    await visit("review")
    for key in "xjjxkr":
        await page.keyboard.press(key)
    await expect(page.locator(".item .text")).to_have_text([RULES[1]])
    await page.get_by_role("button", name="Undo").click()
    await expect(page.locator(".item")).to_have_count(3)

    await page.get_by_label("Select all").check()
    await page.locator(".bulk").get_by_role("button", name="Approve").click()
    await expect(page.get_by_text("Nothing to review")).to_be_visible()
    assert await reviews(agent) == dict.fromkeys(RULES, "approved")


async def test_an_item_that_went_meanwhile_does_not_stop_the_rest(opened, agent):
    offered = await offer_rules(agent)
    await agent.call(Forget(memory_id=offered[0].id))
    reply = await opened.submit("/review", "/change", action="approve", target=[memory.id for memory in offered])
    assert "Approved 2 memories. Skipped 1" in reply.text
    assert await reviews(agent) == dict.fromkeys(RULES[1:], "approved")


async def test_rejecting_a_pinned_fact_says_that_only_the_pin_went(opened, agent):
    fact = await agent.call(Remember(entity="dates", fact=RULES[2]))
    await agent.call(Pin(memory_id=fact.id))
    assert "The fact stays" in (await opened.submit("/review", "/change", action="reject", target=fact.id)).text
    assert await reviews(agent) == {RULES[2]: None}


async def test_a_conflict_stands_side_by_side_with_its_difference_marked(page, visit, agent):
    await agent.call(Remember(entity="api", fact="The API listens on port 8080."))
    await agent.call(Remember(entity="api", fact="The API listens on port 9090."))
    await visit("review")
    await expect(page.locator(".side mark")).to_have_text(["9090", "8080"])
    newer, older = [await side.bounding_box() for side in await page.locator(".side").all()]
    assert newer["y"] == older["y"]

    await page.keyboard.press("o")
    await expect(page.get_by_text("Nothing to review")).to_be_visible()
    assert list(await reviews(agent)) == ["The API listens on port 8080."]


async def test_a_stale_memory_that_still_holds_is_tied_to_the_new_code(page, visit, agent, product):
    await agent.call(Remember(entity="billing", fact="Charging is idempotent.", files=["billing.py::charge"]))
    (product.project / "billing.py").write_text("def charge():\n    return 2\n", encoding="utf-8")
    await visit("review")
    await expect(page.locator(".item")).to_contain_text("billing.py::charge")
    await page.keyboard.press("t")
    await expect(page.get_by_text("Nothing to review")).to_be_visible()
    assert (await agent.call(ReviewQueue())).items == []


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


@ON_BOTH_DATABASES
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


@ON_BOTH_DATABASES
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
