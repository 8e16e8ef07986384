import html
import re

from hypothesis import given
from hypothesis import strategies as st
from playwright.async_api import expect

from pensyve.gateway.web.rendering import marked_against, prose
from pensyve.models.usage import Cause, LogInjection
from pensyve.models.writes import Remember

MARKUP = "\"'></textarea></title><img id=planted src=x><script>document.title=1</script>{{ 7*7 }} `<b>`"
pieces = ["`", "<", ">", "&", '"', "'", " ", "\n", "a", "b", "<mark>", "</mark>", "&lt;", "<code>", "é", "部署"]
texts = st.lists(st.sampled_from(pieces), max_size=20).map("".join)


@given(texts, texts)
def test_a_text_survives_whole_and_brings_no_tag(text, other):
    for rendered in (prose(text), marked_against(text, other), marked_against(text, f"{text} {other}")):
        bare = re.sub(r"</?(code|mark)>", "", str(rendered))
        assert not set(bare) & set("<>\"'")
        assert html.unescape(bare) == text


def test_characters_that_only_a_model_would_see_are_shown():
    assert prose("safe\u202e\U000e0041").striptags() == "safeU+202EU+E0041"


async def test_every_page_shows_markup_as_text_and_fits_a_phone(page, visit, agent):
    elsewhere = agent.acting(project=MARKUP, author=MARKUP)
    old = await elsewhere.acting(source="user").call(Remember(entity=MARKUP, fact=MARKUP + "x" * 300, pinned=True))
    new = await elsewhere.call(Remember(entity=MARKUP, fact=f"{MARKUP} too", supersedes=old.id, trigger=MARKUP))
    await elsewhere.log(
        LogInjection(
            event=MARKUP, characters=10, memory_ids=[new.id], cause=Cause(kind="prompt", text=MARKUP, task=MARKUP)
        )
    )
    await page.set_viewport_size({"width": 360, "height": 700})
    listings = ["", "?q=%22%3E%3Cimg+id%3Dplanted%3E", "review", "injections", "audit"]
    for path in [*listings, f"memories/{old.id}#correct", f"memories/{new.id}/erase", "activity"]:
        await visit(path)
        if path != "activity":
            await expect(page.locator("main")).to_contain_text(MARKUP)
        assert await page.locator("#planted, body script").count() == 0, path
        assert await page.evaluate("document.documentElement.scrollWidth <= innerWidth"), path


async def test_the_page_follows_the_systems_colours(page, visit):
    reds = []
    for scheme in ("light", "dark"):
        await page.emulate_media(color_scheme=scheme)
        colour = await page.evaluate("getComputedStyle(document.documentElement).backgroundColor")
        reds.append(int(re.search(r"\d+", colour)[0]))
    assert reds[0] > 200 > 50 > reds[1]


async def test_the_shortcuts_open_and_close_by_key(page, visit):
    await page.keyboard.press("?")
    await expect(page.get_by_role("dialog", name="Keyboard shortcuts")).to_be_visible()
    await page.keyboard.press("Escape")
    await expect(page.get_by_role("dialog")).to_be_hidden()
