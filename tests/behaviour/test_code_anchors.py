"""Memories that are tied to code, as recall and review show them."""

import pytest

from pensyve.errors import InvalidInput
from pensyve.models.reads import Inspect, Recall
from pensyve.models.review import ReviewQueue
from pensyve.models.trust import Renew
from pensyve.models.writes import Remember
from tests.support.product import Product, git
from tests.support.remote import running_gateway

CODE = "def issue_token(user):\n    return sign(user, ttl=900)\n\n\ndef revoke(token):\n    drop(token)\n"
FACT = {"entity": "auth", "fact": "Tokens last 15 minutes"}


@pytest.fixture
def file(tmp_path):
    root = Product(tmp_path).project
    (root / "auth.py").write_text(CODE, encoding="utf-8")
    git(root, "add", ".")
    git(root, "commit", "-m", "Add auth")
    return root / "auth.py"


@pytest.fixture
async def here(memory, file):
    return await memory.at(file.parent)


def edit(file, old, new):
    file.write_text(file.read_text(encoding="utf-8").replace(old, new), encoding="utf-8")


async def code(here):
    [found] = (await here.call(Recall(query="how long do tokens last"))).memories
    return found.code


@pytest.mark.parametrize(
    "write",
    [
        Remember(**FACT, files=["auth.py::issue_token"]),
        Remember(entity="auth", fact="issue_token in auth.py: tokens last 15m"),
    ],
    ids=["files", "named in the text"],
)
async def test_recall_follows_the_working_tree(here, file, write):
    assert (await here.call(write)).files == ["auth.py::issue_token"]
    edit(file, "drop(token)", "drop_all(token)")
    edit(file, "sign(user, ttl=900)", "sign(\n        user,\n        ttl=900,  # seconds\n    )")
    assert await code(here) is None
    edit(file, "900", "60")
    assert await code(here) == "changed"
    file.unlink()
    assert await code(here) == "missing"
    git(file.parent, "checkout", "--", "auth.py")
    assert await code(here) is None


@pytest.mark.parametrize("how", ["with files", "without files", "confirmed", "corrected"])
async def test_stating_the_fact_again_renews_it_and_the_next_edit_is_seen(here, file, how):
    stored = await here.call(Remember(**FACT, files=["auth.py::issue_token"]))
    edit(file, "sign(", "sign_v2(")
    [item] = (await here.call(ReviewQueue())).items
    assert item.reason == "stale"
    assert item.memory.id == stored.id
    assert item.memory.code == "changed"
    again = {
        "with files": Remember(**FACT, files=["auth.py::issue_token"]),
        "without files": Remember(**FACT),
        "confirmed": Renew(memory_id=stored.id),
        "corrected": Remember(entity="auth", fact="Tokens last a quarter of an hour", supersedes=stored.id),
    }
    assert (await here.call(again[how])).code is None
    assert await code(here) is None
    assert (await here.call(ReviewQueue())).items == []
    assert (await here.call(Inspect())).needs_review is None
    edit(file, "900", "60")
    assert await code(here) == "changed"


async def test_renewing_takes_a_renamed_files_new_path_and_drops_code_that_is_gone(here, file):
    await here.call(Remember(**FACT, files=["auth.py::issue_token", "auth.py::revoke"]))
    edit(file, "def revoke", "def withdraw")
    git(file.parent, "mv", "auth.py", "tokens.py")
    assert await code(here) == "missing"
    assert (await here.call(Remember(**FACT))).files == ["tokens.py::issue_token"]


async def test_a_path_outside_the_project_is_refused_and_nothing_is_stored(here, file):
    (file.parent.parent / "outside.py").write_text(CODE, encoding="utf-8")
    with pytest.raises(InvalidInput, match="outside the project"):
        await here.call(Remember(**FACT, files=["auth.py", "../outside.py"]))
    assert (await here.call(Inspect())).entities == []


async def test_a_stored_write_does_not_fail_because_its_anchors_could_not_be_renewed(file, tmp_path, encoder, clock):
    async with running_gateway(tmp_path / "gateway", encoder, clock, rate_limit=2) as gateway:
        here = await gateway.remote().at(file.parent)
        await here.call(Remember(**FACT, files=["auth.py::issue_token"]))
        edit(file, "900", "60 * 15")
        again = await here.call(Remember(**FACT))
    assert (again.status, again.code) == ("reinforced", "changed")
