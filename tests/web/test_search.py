from playwright.async_api import expect

from pensyve.models.trust import Forget
from pensyve.models.writes import Observe, Remember
from tests.web.conftest import ON_BOTH_DATABASES


async def test_an_empty_store_says_how_to_begin(page, visit):
    await expect(page.get_by_role("heading", name="No memories yet")).to_be_visible()
    for path, says in [("review", "Nothing to review"), ("injections", "Nothing has been"), ("activity", "quiet")]:
        await visit(path)
        await expect(page.locator(".empty")).to_contain_text(says)


async def test_typing_finds_a_memory_by_meaning_and_the_keyboard_opens_it(page, visit, agent):
    login = await agent.call(Remember(entity="auth", fact="Users sign in with a passkey; passwords were removed."))
    await agent.call(Remember(entity="build", fact="The bundler is esbuild."))
    await visit()
    await expect(page.locator(".result").first).to_contain_text("esbuild")

    await page.keyboard.press("/")
    await page.keyboard.type("how do people log in")
    await expect(page.locator(".result").first).to_contain_text("passkey")
    await page.wait_for_url("**/?q=how+do+people+log+in")
    await page.keyboard.press("ArrowDown")
    await page.keyboard.press("w")
    await expect(page.locator(".why[open] .gauge").last).to_be_visible()
    await page.keyboard.press("Enter")
    await page.wait_for_url(f"**/memories/{login.id}")


async def test_half_a_word_is_found_and_nonsense_is_not_called_a_match(opened, agent):
    for fact in ("The dunning job runs at nine.", "The bundler is esbuild.", "Tokens last an hour."):
        await agent.call(Remember(entity="notes", fact=fact))
    half = (await opened.get("/", params={"q": "dunn"})).text
    assert "No close match" not in half
    assert "dunning" in half.split('class="result"')[1]
    assert "No close match" in (await opened.get("/", params={"q": "giraffe saxophone"})).text


async def test_filters_narrow_the_list(page, visit, agent):
    await agent.call(Remember(entity="auth", fact="Tokens last an hour."))
    await agent.call(Observe(about_entity="auth", content="The token test was flaky today."))
    await agent.acting(source="user").call(Remember(entity="build", fact="The bundler is esbuild."))
    await agent.acting(project="shop").call(Remember(entity="auth", fact="The shop has guest checkout."))
    await visit()
    texts = page.locator(".result .text")

    await page.get_by_label("Entity").fill("AUTH")
    await expect(texts).to_have_count(3)
    await expect(page.locator("#entities option")).to_have_text(["auth"])
    await page.get_by_label("Type").select_option("semantic")
    await expect(texts).to_have_text(["The shop has guest checkout.", "Tokens last an hour."])
    await page.get_by_label("Project").select_option("shop")
    await expect(texts).to_have_text(["The shop has guest checkout."])
    await page.get_by_label("Source").select_option("user")
    await page.get_by_role("link", name="Clear the search").click()
    await expect(texts).to_have_text(["The shop has guest checkout."])


async def test_the_date_shows_what_was_true_then(page, visit, agent):
    old = await agent.call(Remember(entity="db", fact="The port is 5432.", event_time="2026-01-10T15:00"))
    await agent.call(Remember(entity="db", fact="The port is 5544.", event_time="2026-03-01", supersedes=old.id))
    await visit("?q=port")
    await expect(page.locator(".result .text")).to_have_text(["The port is 5544."])
    await page.get_by_label("As of").fill("2026-01-10")
    await expect(page.locator(".result .text")).to_have_text(["The port is 5432."])


async def test_a_forgotten_memory_is_found_by_its_state_or_its_id(opened, agent):
    gone = await agent.call(Remember(entity="db", fact="Backups run at midnight."))
    await agent.call(Forget(memory_id=gone.id))
    assert "midnight" not in (await opened.get("/", params={"q": "backups"})).text
    assert "midnight" in (await opened.get("/", params={"q": "backu", "state": "forgotten"})).text
    assert "midnight" in (await opened.get("/", params={"q": gone.id[:8]})).text


async def test_pages_hold_every_memory_once(page, visit, agent):
    for number in range(33):
        await agent.call(Observe(about_entity="runs", content=f"Run {number}"))
    await visit("?entity=runs")
    first = await page.locator(".result .text").all_inner_texts()
    await page.get_by_role("link", name="Older").click()
    await expect(page.locator(".result")).to_have_count(3)
    assert first + await page.locator(".result .text").all_inner_texts() == [f"Run {n}" for n in reversed(range(33))]


async def test_a_bad_address_gets_a_page_that_names_the_fault(opened):
    for path, status, named in [
        ("/?as_of=someday", 400, "is not a time"),
        ("/?type=vague", 400, "semantic"),
        ("/?page=-1", 400, "whole number"),
        ("/?page=99999999999", 400, "less than"),
        ("/?project=%00", 400, "NUL"),
        ("/activity?days=9999", 400, "366"),
        ("/audit?before=0x1", 400, "whole number"),
        ("/memories/nonsense", 400, "is not an id"),
        ("/memories/deadbeef", 404, "deadbeef"),
        ("/nowhere", 404, "no such page"),
    ]:
        reply = await opened.get(path)
        assert reply.status_code == status, path
        assert named in reply.text, path


async def test_why_begins_with_a_sentence(page, visit, agent):
    await agent.call(Remember(entity="billing", fact="Invoices are rounded per line."))
    await visit("?q=how+are+invoices+rounded")
    await page.get_by_text("Why?").click()
    sentence = await page.locator(".reasons > :first-child").inner_text()
    assert sentence.startswith("A good match: it ")
    assert not any(character.isdigit() for character in sentence)


@ON_BOTH_DATABASES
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
