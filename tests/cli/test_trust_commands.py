"""Erasure, redaction, audit and review, through the real commands, server and SDK."""

import os
import subprocess
from contextlib import closing, suppress

import pytest

from pensyve import Pensyve
from pensyve.store.sqlite.driver import connect
from tests.support.product import BIN, ToolFailed

TOKEN = "gh" + "p_" + "Zq7" * 12


def holders(home, *words):
    """The files that hold one of the words, in any case."""
    files = [path for path in home.rglob("*") if path.is_file()]
    return [(path.name, word) for path in files for word in words if word.lower().encode() in path.read_bytes().lower()]


def at_terminal(product, *arguments, answers=()):
    """Run a command in a pseudo-terminal, typing each answer once its prompt has appeared."""
    termios = pytest.importorskip("termios")
    ours, theirs = os.openpty()
    streams = {"stdin": theirs, "stdout": theirs, "stderr": theirs}
    command = [BIN / "pensyve", *arguments]
    with subprocess.Popen(command, cwd=product.project, env=product.env, start_new_session=True, **streams) as process:
        os.close(theirs)
        screen = b""
        for prompt, keys in answers:
            seen = len(screen)
            while prompt.encode() not in screen[seen:]:
                screen += os.read(ours, 4096)
            # A single key counts only once the terminal is raw: switching to that drops what was typed before.
            while not keys.endswith("\n") and termios.tcgetattr(ours)[3] & termios.ICANON and process.poll() is None:
                os.sched_yield()
            os.write(ours, keys.encode())
        with suppress(OSError):
            while chunk := os.read(ours, 4096):
                screen += chunk
    os.close(ours)
    return process.returncode, screen.decode()


def test_after_an_erase_no_byte_is_left_while_a_server_has_the_store_open(product):
    words = ("Zorblatt", "Marrowgat", "Fenwickshir", "xylophag", "quokka")
    with product.mcp() as server:
        for number in range(30):
            server.call("remember", entity="db", fact=f"Shard {number} holds the orders of region {number}")
        first = server.call("remember", entity="Zorblatt", fact="Lives at 12 Marrowgate Lane")
        server.call("remember", entity="Zorblatt", fact="Lives in Fenwickshire. " * 1000, supersedes=first["id"])
        episode = server.call("episode_start", participants=["Zorblatt", "agent"])["episode_id"]
        server.call("observe", about_entity="db", source_entity="Zorblatt", content="A quokka", episode_id=episode)
        server.hook("UserPromptSubmit", prompt="Does Zorblatt live in Fenwickshire or at Marrowgate Lane?")
        server.call("forget", entity="Zorblatt", reason="Asked by the xylophage")
        backup = product.root / "backup.db"
        assert product.run("backup", backup).returncode == 0
        assert len({word for _, word in holders(product.home, *words)}) == len(words)

        with pytest.raises(ToolFailed, match="--yes"):
            product.cli("erase", "--entity", "zorblatt")
        reply = product.cli("erase", "--entity", "zorblatt", "--yes", cwd=product.repo("another"))

        assert reply == {"erased_count": 3, "backups_not_reached": [str(backup)]}
        assert holders(product.home, *words) == []
        assert server.call("remember", entity="db", fact="lives at 12 marrowgate lane")["status"] == "blocked"
        assert server.recall_ids("which shard holds region 7")
    assert holders(product.home, *words) == []
    assert product.cli("audit", "--verify")["valid"]


def test_a_credential_is_redacted_on_every_surface_and_never_reaches_the_disk(product):
    kept = 'commit 3f786850e387550fdab836ed7e6dc881de23001b reads os.environ["X"]'
    text = f"Deploy with {TOKEN}; {kept}"
    with product.mcp() as server, Pensyve() as sdk:
        replies = [
            server.call("remember", entity=f"ci {TOKEN}", fact=text, trigger=f"deploy {TOKEN}"),
            server.call("observe", about_entity="ci", source_entity=TOKEN, content=text),
            product.cli("remember", "cli", text),
            sdk.remember("sdk", text).public(),
        ]
        server.call("episode_start", participants=[TOKEN])
        server.call("forget", entity="cli", reason=f"It leaked {TOKEN}")
        server.hook("UserPromptSubmit", prompt=f"From now on always deploy with {TOKEN}")
        assert holders(product.home, TOKEN[4:]) == []
    for reply in replies:
        assert (reply["content"], reply["redacted"]) == (f"Deploy with [REDACTED]; {kept}", ["github-token"])


def test_an_injected_memory_shows_its_source_date_review_and_code(product):
    (product.project / "auth.py").write_text("TOKEN_TTL = 900\n", encoding="utf-8")
    with product.mcp() as server:
        fact = "Access tokens expire after 15 minutes: TOKEN_TTL in auth.py"
        stored = server.call("remember", entity="auth", fact=fact, pinned=True, event_time="2026-03-14")
        (product.project / "auth.py").write_text("TOKEN_TTL = 60\n", encoding="utf-8")
        [line] = [line for line in server.injected("SessionStart").splitlines() if fact in line]
        [item] = product.cli("review")["items"]
    assert all(label in line for label in (stored["id"][:8], "2026-03-14", "agent", "unreviewed", "changed"))
    assert item["reason"] == "pending"
    assert item["memory"]["code"] == "changed"


def test_approval_needs_a_terminal_and_a_reject_can_be_undone(product):
    rule = product.cli("remember", "git", "Never push to main", "--pinned")["id"]
    with pytest.raises(ToolFailed, match="terminal"):
        product.cli("approve", rule)
    assert at_terminal(product, "approve", rule[:8])[0] == 0
    assert product.cli("reject", rule)["review"] == "rejected"
    assert product.cli("restore", rule) == {"restored_count": 1}
    log = [(entry["action"], entry["actor"]) for entry in product.cli("audit", "--limit", "3")["entries"]]
    assert log == [("restore", "agent"), ("reject", "agent"), ("approve", "user")]

    with closing(connect(product.home / "memory.db", wait=5)) as connection:
        connection.execute("DELETE FROM audit WHERE action = 'reject'")
    done = product.run("audit", "--verify")
    assert done.returncode == 1
    assert "removed" in done.stdout


def test_review_takes_one_key_for_each_memory(product):
    code = product.project / "auth.py"
    code.write_text("TOKEN_TTL = 900\n", encoding="utf-8")
    with product.mcp() as server:
        for entity, fact in [("git", "Never push to [b]main\x1b[2J"), ("style", "Use tabs"), ("ci", "Skip the tests")]:
            server.call("remember", entity=entity, fact=fact, pinned=True)
        server.call("remember", entity="web", fact="We use npm to install packages")
        server.call("remember", entity="web", fact="We switched from npm to pnpm to install packages")
        server.call("remember", entity="auth", fact="Sessions are short", files=["auth.py"])
        code.write_text("TOKEN_TTL = 60\n", encoding="utf-8")
        assert [item["reason"] for item in server.call("inspect")["needs_review"]] == [
            *["pending"] * 3,
            "conflict",
            "stale",
        ]

        keys = [("quit", "a"), ("quit", "e"), ("New text", "Use spaces\n"), *(("quit", key) for key in "rnt")]
        status, screen = at_terminal(product, "review", answers=keys)

        assert status == 0
        assert "That was all" in screen
        assert "[b]main" in screen
        assert "\x1b[2J" not in screen
        assert "needs_review" not in server.call("inspect")
        left = server.call("inspect", memory_type="semantic")["memories"]
    assert {(memory["entity"], memory["content"][:10], memory.get("review")) for memory in left} == {
        ("git", "Never push", "approved"),
        ("style", "Use spaces", "approved"),
        ("web", "We switche", None),
        ("auth", "Sessions a", None),
    }


def test_the_sdk_consolidates_reviews_and_erases(product):
    with Pensyve() as memory:
        for _ in range(2):
            episode = memory.episode_start(["agent"]).episode_id
            source = memory.observe("The staging database is reset every night", about_entity="db", episode_id=episode)
        assert product.cli("consolidate") == {"promoted": 1, "decayed": 0, "archived": 0}
        assert memory.consolidate().promoted == 0
        [item] = memory.inspect().needs_review
        assert memory.reject(item.memory.id).review == "rejected"
        assert memory.erase(memory_id=source.id).erased_count == 3
        assert memory.verify_audit().valid
        assert holders(product.home, "staging") == []


def test_a_conflict_that_was_settled_wrongly_is_undone_by_the_command_that_review_prints(product):
    with product.mcp() as server:
        for fact in ("We use npm to install packages", "We switched from npm to pnpm to install packages"):
            server.call("remember", entity="web", fact=fact)
        before = server.call("inspect")
        _, screen = at_terminal(product, "review", answers=[("quit", "o")])
        assert "needs_review" not in server.call("inspect")
        assert product.cli(*screen.partition("To undo: pensyve ")[2].split()[:2])["action"] == "settle"
        assert server.call("inspect") == before


def test_erasing_a_namespace_asks_first(product):
    product.cli("remember", "ci", "Builds run nightly")
    for answer, left in [("n\n", 1), ("y\n", 0)]:
        _, screen = at_terminal(product, "erase", "--namespace", answers=[("namespace default for good?", answer)])
        assert "You can see 1 " in screen
        assert product.cli("status")["stats"]["total_memories"] == left
