from playwright.async_api import expect

from pensyve.models.reads import Inspect
from pensyve.models.writes import Remember
from tests.web.site import Site


async def sign_in(gateway, key):
    site = Site(f"{gateway.url}/ui")
    gateway.opened.append(site.aclose)
    (await site.submit("/", "/sign-in", key=key)).raise_for_status()
    return site


async def test_signing_in_leads_to_the_page_that_was_asked_for(page, gateway):
    key = await gateway.key("maintainer", "admin")
    memory = await gateway.remote(key).call(Remember(entity="ci", fact="Never skip the linter.", pinned=True))
    await page.goto(f"{gateway.url}/ui/review")
    await page.get_by_label("API key").fill("wrong")
    await page.keyboard.press("Enter")
    await expect(page.get_by_role("alert")).to_contain_text("not valid")
    await page.get_by_label("API key").fill(key)
    await page.keyboard.press("Enter")

    await page.get_by_role("button", name="Approve").click()
    await expect(page.locator("main")).to_contain_text("cannot see the project’s files")
    await expect(page.locator("#notice")).to_contain_text("Approved")
    approval = (await gateway.remote(key).call(Inspect(memory_id=memory.id))).events[-1]
    assert (approval.action, approval.actor) == ("approve", "user:maintainer")
    assert key not in await page.content() + await page.evaluate("document.cookie")

    await page.get_by_role("button", name="Sign out").click()
    await page.goto(f"{gateway.url}/ui")
    await expect(page.get_by_label("API key")).to_be_visible()


async def test_a_key_sees_neither_other_peoples_notes_nor_other_namespaces(gateway):
    one, two, apart = await gateway.key("one"), await gateway.key("two"), await gateway.key("apart", namespace="other")
    await gateway.remote(one).call(Remember(entity="ci", fact="The team note."))
    personal = await gateway.remote(one).call(Remember(entity="diary", fact="The personal note.", scope="user"))
    await gateway.remote(apart, project="skunkworks").call(Remember(entity="plans", fact="The foreign note."))
    site = await sign_in(gateway, two)
    shown = "".join([(await site.get(path)).text for path in ("/", "/?q=note", "/entities", "/review")])
    assert "The team note." in shown
    assert not any(hidden in shown for hidden in ("personal note", "diary", "foreign note", "skunkworks"))
    assert (await site.get(f"/memories/{personal.id}")).status_code == 404


async def test_a_role_is_offered_and_allowed_only_its_own_changes(gateway):
    keys = {role: await gateway.key(role, role) for role in ("read", "write", "admin")}
    memory = await gateway.remote(keys["write"]).call(Remember(entity="ci", fact="Never skip it.", pinned=True))
    path, offered = f"/memories/{memory.id}", {}
    for role, key in keys.items():
        site = await sign_in(gateway, key)
        html = (await site.get(path)).text
        offered[role] = [label for label in ("Forget", "Approve", "Erase") if f">{label}" in html.split("</main>")[0]]
        approved = await site.submit(path, "/change", action="approve", target=memory.id)
        assert approved.status_code == (200 if role == "admin" else 403)
    assert offered == {"read": [], "write": ["Forget"], "admin": ["Forget", "Approve", "Erase"]}


async def test_a_gateway_without_keys_needs_no_signing_in(gateway):
    await gateway.remote().call(Remember(entity="ci", fact="The team note."))
    assert "The team note." in (await gateway.http().get("/ui/")).text
