import mimetypes

import pytest
from playwright.async_api import expect

from pensyve.models.reads import Inspect
from pensyve.models.writes import Remember
from tests.web.site import Site

FACT = "The port is 5432."


async def test_the_link_works_once_and_nothing_works_without_it(site, agent):
    await agent.call(Remember(entity="db", fact=FACT))
    async with Site(site.address) as stranger:
        assert (await stranger.get("/?token=guess")).status_code == 403
        assert FACT in (await (await site.open()).get("/")).text
        for address in ("/", site.link, site.base_url, f"{site.base_url}entities", f"{site.base_url}review/count"):
            reply = await stranger.get(address)
            assert reply.status_code == 403
            assert FACT not in reply.text
        assert site.base_url.path not in (await stranger.get("/")).text


async def test_the_cookie_goes_to_no_path_that_another_local_server_could_name(page, visit):
    [cookie] = await page.context.cookies()
    assert cookie["httpOnly"]
    assert len(cookie["path"]) > 16
    assert await page.context.cookies("http://127.0.0.1/") == []


async def test_the_browser_that_used_the_link_can_follow_it_again(page, visit, site):
    home = page.url
    await page.goto(site.link, wait_until="commit")
    await page.wait_for_url(home)
    await expect(page.get_by_role("search")).to_be_visible()


async def test_a_foreign_host_name_is_refused(opened):
    assert (await opened.get("/", headers={"Host": "example.com"})).status_code == 400


async def test_every_reply_has_a_strict_policy(opened):
    for path in ("/", "/nowhere", "/static/page.js", opened.address):
        policy = (await opened.get(path)).headers["content-security-policy"]
        assert "default-src 'none'" in policy
        assert "frame-ancestors 'none'" in policy
        assert "unsafe" not in policy


@pytest.fixture
def wrong_script_type(monkeypatch):
    """As Windows's registry may have it. Name it before the page's fixture."""
    mimetypes.init()
    monkeypatch.setitem(mimetypes.types_map, ".js", "text/plain")


async def test_the_script_is_served_as_one_whatever_the_system_says(wrong_script_type, opened):
    assert (await opened.get("/static/page.js")).headers["content-type"].startswith("text/javascript")


@pytest.mark.parametrize("action", ["/change", "/memories/{}/correct", "/memories/{}/erase"])
async def test_a_form_from_elsewhere_changes_nothing(opened, agent, action):
    memory = await agent.call(Remember(entity="db", fact=FACT))
    path, action = f"/memories/{memory.id}", action.format(memory.id)
    fields = {"action": "forget", "target": memory.id, "content": "Changed."}
    for headers in ({"Origin": "http://127.0.0.1:1"}, {"Origin": "null"}, {"Sec-Fetch-Site": "same-site"}):
        assert (await opened.submit(path, action, headers=headers, **fields)).status_code == 403
    for token in ({}, {"token": "é"}):
        assert (await opened.post(action, data=fields | token)).status_code == 403
    assert [event.action for event in (await agent.call(Inspect(memory_id=memory.id))).events] == ["create"]
    assert (await opened.submit(path, action, headers={"Origin": opened.address}, **fields)).status_code == 200


async def test_a_form_leads_back_only_to_this_page(opened, agent):
    memory = await agent.call(Remember(entity="db", fact=FACT))
    for back in ("/elsewhere", f"{opened.base_url.path}../elsewhere", f"{opened.base_url.path}%2e%2e/elsewhere"):
        reply = await opened.submit(f"/memories/{memory.id}", "/change", action="pin", target=memory.id, back=back)
        assert reply.url == opened.base_url
