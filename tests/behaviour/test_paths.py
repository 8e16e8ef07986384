"""Memories that are tied to paths, folders and globs, and finding them by a path."""

import pytest

from pensyve.errors import InvalidInput
from pensyve.models.base import nested
from pensyve.models.browsing import Details
from pensyve.models.capture import Capture, Note
from pensyve.models.memory import Memory
from pensyve.models.reads import Inspect, Recall
from pensyve.models.review import ReviewQueue
from pensyve.models.trust import Erase, Forget, Renew, Restore
from pensyve.models.upkeep import RebuildWords
from pensyve.models.writes import Observe, Remember
from tests.support.product import Product, git

TIES = {
    "symbol": "src/auth.py::issue",
    "file": "src/api/routes.py",
    "folder": "src/api",
    "future folder": "jobs/",
    "glob": "src/**/*.py",
    "anywhere": "*.{sql,ddl}",
    "brackets": "app/[id]/*.tsx",
}


@pytest.fixture
def root(tmp_path):
    root = Product(tmp_path).project
    (root / "src/api").mkdir(parents=True)
    (root / "src/auth.py").write_text("def issue():\n    return 1\n", encoding="utf-8")
    (root / "src/api/routes.py").write_text("ROUTES = []\n", encoding="utf-8")
    git(root, "add", ".")
    git(root, "commit", "-m", "Add code")
    return root


@pytest.fixture
async def here(memory, root):
    return await memory.at(root)


async def tied(client, *files):
    found = await client.call(Recall(query="the rule", files=list(files), limit=20))
    return {memory.entity for memory in found.memories}


async def test_recall_by_files_gives_only_what_is_tied_to_them(here, root):
    for entity, name in TIES.items():
        await here.call(Remember(entity=entity, fact=f"The rule of the {entity}", files=[name]))
    await here.call(Remember(entity="untied", fact="The rule of nothing"))
    expected = {
        "src/auth.py": {"symbol", "glob"},
        str(root / "src/api/routes.py"): {"file", "folder", "glob"},
        "./src/api/new/page.html": {"folder"},
        "src/api/": {"file", "folder"},
        "src": {"symbol", "file", "folder", "glob"},
        "src/apiary/a.txt": set(),
        "src/auth.pyc": set(),
        "jobs/nightly.sh": {"future folder"},
        "db/2026/a.sql": {"anywhere"},
        "app/[id]/page.tsx": {"brackets"},
        "app/i/page.tsx": set(),
        "src/a*.py": {"symbol", "glob"},
        "100%_'; --": set(),
        ".": set(TIES),
    }
    assert {name: await tied(here, name) for name in expected} == expected
    assert await tied(here, "a.ddl", "jobs") == {"anywhere", "future folder"}
    assert await tied(here.acting(project="other", checkout=None), ".") == set()


async def test_the_index_follows_a_merge_a_renewal_a_restore_a_reindex_and_an_erasure(here, root):
    fact = {"entity": "auth", "fact": "The rule of tokens"}
    stored = await here.call(Remember(**fact, files=["src/auth.py"]))
    await here.call(Remember(**fact, files=["docs/*.md"]))
    git(root, "mv", "src/auth.py", "src/tokens.py")
    assert (await here.call(Renew(memory_id=stored.id))).files == ["src/tokens.py", "docs/*.md"]
    assert await tied(here, "src/auth.py") == set()
    forgotten = await here.call(Forget(memory_id=stored.id))
    assert await tied(here, "docs/a.md") == set()
    await here.call(Restore(id=forgotten.snapshot_id))
    await here.call(RebuildWords())
    assert await tied(here, "docs/a.md") == await tied(here, "src/tokens.py") == {"auth"}
    await here.call(Erase(memory_id=stored.id))
    assert await tied(here, ".") == set()


async def test_a_glob_or_a_turns_file_is_never_stale_and_no_plugin_is_given_it_to_check(here, root):
    glob = await here.call(Observe(about_entity="api", content="[procedural] The rule: lint", files=["src/**"]))
    answer = Note(kind="answer", text="The rule now lives in one function.", files=["src/auth.py"])
    await here.call(Capture(conversation="c", notes=[answer]))
    git(root, "rm", "-r", "src")
    found = (await here.call(Recall(query="the rule", files=["src/auth.py"]))).memories
    assert sorted((memory.files, memory.code) for memory in found) == [(["src/**"], None), (["src/auth.py"], None)]
    assert (await here.call(ReviewQueue())).items == []
    sent = await here.backend.call(Recall(query="the rule"), here.caller)
    assert [memory.anchors for memory in nested(sent, Memory)] == [None, None]
    assert (await here.backend.call(Details(memory_id=glob.id), here.caller)).anchors == []


async def test_folders_and_globs_need_no_working_tree(memory):
    stored = await memory.call(Remember(entity="api", fact="The rule of routes", files=["src/api", "./db/", "*.sql"]))
    assert stored.files == ["src/api", "db", "*.sql"]
    assert await tied(memory, "db/a.txt") == await tied(memory, "src\\api\\a.py") == {"api"}


@pytest.mark.parametrize(
    ("name", "cause"),
    [("a.py", "working tree"), ("a::b", "working tree"), ("../x/", "outside"), ("/etc/*", "outside"), ("*a" * 6, "5")],
)
async def test_what_cannot_be_tied_is_refused_and_nothing_is_stored(local, name, cause):
    with pytest.raises(InvalidInput, match=cause):
        await local.call(Observe(about_entity="api", content="The rule", files=[name]))
    assert (await local.call(Inspect())).entities == []
