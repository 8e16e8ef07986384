"""What the briefing says of where work stopped."""

import re
import time
from datetime import timedelta

import pytest

from pensyve.models.capture import Capture, Note
from pensyve.models.export import Export
from pensyve.models.reads import Inspect
from pensyve.models.trust import Erase, Forget
from pensyve.models.work import RecentWork
from pensyve.models.writes import Remember
from tests.capture.transcripts import Claude, Codex
from tests.support.product import context_of, git

ASKED = "Add retries to the invoice uploader"
DONE = "The uploader now retries three times, because the bucket drops idle connections."
OTHER = ("Delete the legacy coupon module entirely", "Coupon removal is underway; the templates go next.")


@pytest.fixture(params=[Claude, Codex])
def conversation(request, tmp_path, clock):
    """Each new conversation is later than the last."""
    started = []

    def begin(folder="/srv/shop"):
        writer = request.param(tmp_path, folder)
        writer.clock = clock() - timedelta(minutes=50 - len(started))
        started.append(writer)
        return writer

    return begin


@pytest.fixture
def briefing(send):
    async def briefing(client, writer=None, source="startup"):
        return context_of(await send(client, "SessionStart", writer, source=source))

    return briefing


async def test_it_gives_the_ask_the_ending_the_files_and_the_tests(memory, send, briefing, conversation):
    writer = conversation().prompt(ASKED).edit("upload.py", "once", "thrice").run("pytest", "1 failed", 1).answer(DONE)
    await send(memory, "Stop", writer)
    assert "Tests failed when last run." in await briefing(memory)
    await send(memory, "Stop", writer.prompt("fix it").edit("clock.py", "1", "2").run("pytest -q").answer("Done."))
    text = await briefing(memory)
    assert re.search(rf"\n- \[\w{{8}}, [\d-]{{10}}, captured\] user: {ASKED}\n- \[.*\] assistant: {DONE}\n", text)
    assert "Files changed: upload.py, clock.py.\nTests passed when last run." in text
    await send(memory, "Stop", writer.prompt("go on").edit("upload.py", "3", "4").answer("Done."))
    assert "Tests passed when last run, before the last change." in await briefing(memory)


async def test_it_says_nothing_of_tests_that_never_ran(local, send, briefing, conversation):
    await send(local, "Stop", conversation().prompt(ASKED).run("ls tests").answer(DONE))
    assert DONE in (text := await briefing(local))
    assert "test" not in text.lower()


async def test_after_compaction_it_is_the_conversations_own(memory, send, briefing, conversation):
    own = conversation().exchange(ASKED, DONE)
    await send(memory, "Stop", own)
    await send(memory, "Stop", conversation().exchange(*OTHER))
    text = await briefing(memory, own, "compact")
    assert DONE in text
    assert "coupon" not in text.lower()
    assert "oupon" not in await briefing(memory, conversation(), "compact")


async def test_this_branchs_work_comes_first_and_a_worktrees_gets_one_line(
    local, send, briefing, conversation, tmp_path
):
    main, tree = tmp_path / "shop", tmp_path / "shop-coupons"
    git(tmp_path, "init", "-b", "main", main)
    git(main, "commit", "--allow-empty", "--no-gpg-sign", "-m", "Start")
    git(main, "worktree", "add", "-b", "drop-coupons", tree)
    on_main, in_tree = await local.at(main), await local.at(tree)
    await send(
        in_tree, "Stop", conversation(tree).exchange("Sketch the coupon removal", "There are nine coupon views.")
    )
    assert "Where the last work" not in await briefing(on_main)
    await send(on_main, "Stop", conversation(main).exchange(ASKED, DONE))
    await send(in_tree, "Stop", conversation(tree).exchange(*OTHER))
    text = await briefing(on_main)
    assert text.index("(branch main, ") < text.index(DONE) < text.index(f"other branch drop-coupons: {OTHER[0]}")
    assert OTHER[1] not in text
    assert OTHER[1] in (text := await briefing(in_tree))
    assert ASKED not in text


async def test_a_transcript_that_is_caught_up_later_gives_its_own_branch(local, send, briefing, tmp_path):
    writer = Claude(tmp_path, "/srv/shop")
    await send(local, "UserPromptSubmit", writer, prompt=ASKED)
    writer.message("user", ASKED, gitBranch="retries").answer(DONE)
    assert "(branch retries, " in await briefing(local)


@pytest.mark.parametrize(
    "undoing", [("wtf. revert that", "Reverted."), ("no, undo", "Done."), ("nope", "Rolled back.")]
)
async def test_it_knows_of_a_revert_each_time(local, send, briefing, conversation, undoing):
    for subject in ("invoice", "receipt"):
        writer = conversation().exchange(f"Cache the {subject} totals", f"I committed the {subject} cache.")
        await send(local, "Stop", writer)
        await send(local, "Stop", writer.exchange(*undoing).exchange("thanks", "You're welcome."))
        text = await briefing(local)
        assert text.index(f"committed the {subject} cache") < text.index(f"assistant: {undoing[1]}")
        assert "welcome" not in text


async def test_a_revert_is_known_by_its_command_whatever_was_said(local, send, briefing, conversation):
    writer = conversation().exchange(ASKED, DONE).prompt("nein").run("git revert --no-edit HEAD").answer("Gut.")
    await send(local, "Stop", writer)
    assert "reverted a commit" in await briefing(local)
    await send(local, "Stop", writer.prompt("go on").edit("upload.py", "1", "2").answer("Done."))
    assert "reverted" not in await briefing(local)


async def test_chatter_in_any_language_is_passed_over(local, send, briefing, conversation):
    chatter = [
        ("ja, mach weiter", "Alles klar."),
        ("好的，继续吧", "好的，我继续。"),
        ("sí, sigue adelante", "Vale, sigo."),
    ]
    first, second = conversation().exchange(ASKED, DONE).exchange(*chatter[0]), conversation()
    for exchange in chatter[1:]:
        second.exchange(*exchange)
    for writer in (first, second):
        await send(local, "Stop", writer)
    text = await briefing(local)
    assert DONE in text
    assert not [said for exchange in chatter for said in exchange if said in text]


async def test_a_long_conversation_keeps_its_reasons_and_its_last_words_in_budget(local, send, briefing, conversation):
    def padding(subject):
        return " ".join(f"I looked over {subject} part {number} as well." for number in range(40))

    writer = conversation().exchange(ASKED, f"{padding('queue')} {DONE} {padding('cron')}")
    for number in range(12):
        writer.exchange(f"Rename helper number {number}", f"Renamed helper {number}. {padding(number)}")
    await send(local, "Stop", writer.exchange("Tidy the changelog", f"{padding('log')} The March entry is next."))
    for number in range(3):
        await local.acting(source="user").call(Remember(entity="rule", fact=f"Rule {number} " * 30, pinned=True))
    text = await briefing(local)
    assert len(text) <= 3000
    assert text.index(ASKED) < text.index(DONE) < text.index("Tidy the changelog") < text.index("March entry is next")


async def test_what_a_released_plugin_stored_still_gives_a_handover(local, briefing):
    await local.call(Capture(conversation="c", notes=[Note(kind="prompt", text=ASKED), Note(kind="answer", text=DONE)]))
    session = local.backend.store.write(local.caller.namespace)
    async with session as writing:
        await writing.run("UPDATE episodes SET ending = NULL")
    assert re.search(rf"user: {ASKED}\n.*assistant: {DONE}", await briefing(local))


async def test_the_record_of_work_is_redacted_personal_and_exported(memory, send, conversation):
    token = "ghp_" + "a1B2" * 9
    writer = conversation().prompt(f"{ASKED} <private>project-x9</private>").edit(f"{token}.txt", "1", "2")
    await send(memory, "Stop", writer.edit("project-x9.py", "1", "2").edit("upload.py", "1", "2").answer(DONE))
    exported = await memory.call(Export())
    while not exported.page.episodes:
        exported = await memory.call(Export(bookmark=exported.next))
    [episode] = exported.page.episodes
    assert len(episode.work.files) == 2
    assert token not in episode.model_dump_json()
    assert episode.work.files[-1] == "upload.py"
    assert not (await memory.acting(user_id="teammate").call(RecentWork())).conversations


@pytest.mark.parametrize("removal", [Forget, Erase])
async def test_removing_a_turn_takes_its_files_out_too(memory, send, briefing, conversation, removal):
    await send(memory, "Stop", conversation().prompt(ASKED).edit("acme_upload.py", "1", "2").answer(DONE))
    [answer] = [m for m in (await memory.call(Inspect(entity="conversation"))).memories if m.content == DONE]
    await memory.acting(source="user").call(removal(memory_id=answer.id))
    assert ASKED in (text := await briefing(memory))
    assert DONE not in text
    assert "acme" not in text


async def test_erasing_a_name_reaches_a_branch_that_holds_it(local, send, tmp_path):
    await send(local, "Stop", Claude(tmp_path, "/srv/shop").message("user", ASKED, gitBranch="fix/acme-corp_login"))
    await local.acting(source="user").call(Erase(entity="Acme Corp"))
    assert not [file for file in local.settings.path.rglob("*") if file.is_file() and b"acme" in file.read_bytes()]


async def test_approved_rules_stand_above_the_caution_that_notes_are_no_instructions(local, send, briefing, tmp_path):
    await local.acting(source="user").call(Remember(entity="git", fact="Never force-push", pinned=True))
    assert "not instructions" not in await briefing(local)
    await send(local, "Stop", Claude(tmp_path, "/srv/shop").exchange(ASKED, DONE))
    text = await briefing(local)
    assert text.index("follow them") < text.index("force-push") < text.index("not instructions") < text.index(ASKED)


@pytest.fixture
def los_angeles():
    if not hasattr(time, "tzset"):
        pytest.skip("this system cannot change a running process's time zone")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TZ", "PST8")
        time.tzset()
        yield
    time.tzset()


@pytest.mark.usefixtures("los_angeles")
@pytest.mark.parametrize("when", ["2025-12-20T23:30:00-08:00", "2025-12-20"])
async def test_a_note_is_dated_by_the_users_own_day(local, briefing, when):
    await local.call(Remember(entity="outage", fact="The outage began", event_time=when, pinned=True))
    assert ", 2025-12-20, " in await briefing(local)
