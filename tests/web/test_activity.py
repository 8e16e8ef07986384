from playwright.async_api import expect

from pensyve.models.browsing import Details
from pensyve.models.usage import LogInjection
from pensyve.models.writes import Remember


async def test_not_relevant_counts_as_feedback(page, visit, agent):
    memory = await agent.call(Remember(entity="db", fact="The port is 5432."))
    await agent.log(LogInjection(event="UserPromptSubmit", characters=1234, memory_ids=[memory.id]))
    await visit()
    await page.keyboard.press("3")
    await expect(page.locator(".injection header")).to_contain_text("1,234 characters")
    await page.get_by_role("button", name="Not relevant").click()
    await expect(page.locator(".given .badge")).to_have_text("Marked not relevant")
    assert (await agent.call(Details(memory_id=memory.id))).dismissals == 1

    await visit("activity")
    await expect(page.locator(".totals dd")).to_have_text(["1", "0", "0", "1", "1,234"])
    await visit("audit")
    await expect(page.locator("tbody tr").first).to_contain_text("Marked not relevant")


async def test_verifying_tells_of_an_edited_log(opened, agent):
    await agent.call(Remember(entity="db", fact="The port is 5432."))
    assert "The chain is intact" in (await opened.get("/audit?verify=1")).text
    async with agent.backend.store.write("default") as session:
        await session.run("UPDATE audit SET actor = 'user' WHERE namespace = :namespace")
    assert "The chain is broken" in (await opened.get("/audit?verify=1")).text
