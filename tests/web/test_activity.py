from playwright.async_api import expect

from pensyve.models.trust import Feedback
from pensyve.models.usage import LogInjection
from pensyve.models.writes import Remember


async def test_activity_and_the_log_show_what_happened(page, visit, agent):
    memory = await agent.call(Remember(entity="db", fact="The port is 5432."))
    await agent.log(LogInjection(event="UserPromptSubmit", characters=1234, memory_ids=[memory.id]))
    await agent.call(Feedback(memory_id=memory.id, relevant=False))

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
