from playwright.async_api import expect

from pensyve.models.usage import Cause, ListDismissals, LogInjection
from pensyve.models.writes import Remember

ASKED = Cause(kind="prompt", text="add paging to the `orders` table")


async def log(agent, memory, cause, event="UserPromptSubmit"):
    await agent.log(LogInjection(event=event, characters=1234, memory_ids=[memory.id], cause=cause))


async def test_each_injection_says_what_brought_it_up(page, visit, agent):
    memory = await agent.call(Remember(entity="db", fact="Migrate the orders table by hand."))
    await log(agent, memory, None)
    await log(agent, memory, Cause(kind="error", text="relation orders is locked"), "PostToolUseFailure")
    await log(agent, memory, Cause(kind="command", text="make migrate"), "PreToolUse")
    await log(agent, memory, Cause(kind="file", text="db/orders.sql", task="drop a column"), "PreToolUse")
    await log(agent, memory, ASKED)
    await log(agent.acting(user_id="colleague"), memory, Cause(kind="prompt", text="a colleague's question"))
    await visit("injections")
    headings = ["With a prompt", "At a file", "Before a command", "After a failed command", "With a prompt"]
    await expect(page.locator(".injection h2")).to_have_text(headings)
    causes = [ASKED.text, "db/orders.sql", "make migrate", "relation orders is locked"]
    await expect(page.locator(".cause")).to_have_text(causes)
    await expect(page.locator(".injection").nth(1)).to_contain_text("For the task: drop a column")
    await expect(page.locator(".injection").last).to_contain_text("was not kept")
    await expect(page.locator(".injection").last.get_by_role("button")).to_have_count(0)


async def test_a_mark_is_for_its_own_injection_and_can_be_undone(page, visit, agent):
    memory = await agent.call(Remember(entity="db", fact="Migrate the orders table by hand."))
    await log(agent, memory, ASKED)
    await log(agent, memory, Cause(kind="prompt", text="add a migration for orders"))
    await visit("injections")
    await expect(page.locator(".injection header").first).to_contain_text("1,234 characters")
    await page.get_by_role("button", name="Not relevant").last.click()
    await expect(page.locator(".given .badge")).to_have_text("Stopped for prompts like this")
    assert (await agent.call(ListDismissals(memory_ids=[memory.id]))).causes == {memory.id: [ASKED]}

    await page.get_by_role("button", name="Undo").click()
    await expect(page.get_by_role("button", name="Not relevant")).to_have_count(2)
    assert (await agent.call(ListDismissals(memory_ids=[memory.id]))).causes == {}
