from pensyve.models.usage import Cause, ListDismissals, LogInjection
from pensyve.models.writes import Remember

ASKED = Cause(kind="prompt", text="add paging to the orders table")


async def test_a_note_is_dismissed_by_the_id_that_was_shown_and_the_mark_undone(product, local):
    agent = await local.acting(project=None).at(product.project)
    memory = await agent.call(Remember(entity="db", fact="Migrate the orders table by hand."))
    short = memory.id[:8]
    assert "no injection" in product.run("dismiss", short).stderr
    await agent.log(LogInjection(event="UserPromptSubmit", characters=9, memory_ids=[memory.id], cause=ASKED))

    told = product.run("dismiss", short).stdout
    assert ASKED.text in told
    listed = product.run("injections").stdout
    assert f"prompt: {ASKED.text}" in listed
    assert f"{short}  {memory.content}  (marked not relevant)" in listed
    assert product.run(*told.partition("To undo: pensyve")[2].split()).returncode == 0
    assert (await agent.call(ListDismissals(memory_ids=[memory.id]))).causes == {}

    await agent.log(LogInjection(event="SessionStart", characters=9, memory_ids=[memory.id]))
    assert "would stop nothing" in product.run("dismiss", short).stderr
