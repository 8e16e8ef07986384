from datetime import UTC, datetime, timedelta

import pytest

from pensyve.errors import NotAllowed
from pensyve.memory import rights
from pensyve.memory.write.decision import decide
from pensyve.models.caller import Caller
from pensyve.models.writes import Draft
from pensyve.store.memories import MemoryRow

THEN = datetime(2026, 1, 1, tzinfo=UTC)
LATER = THEN + timedelta(days=1)
CALLERS = {
    "owner": Caller(project="app", user_id="me", source="user"),
    "member": Caller(project="app", user_id="me", source="user", role="write"),
    "agent": Caller(project="app", user_id="me"),
}
APPROVED = {"review": "approved"}


def stored(memory_id, **fields):
    times = dict.fromkeys(("event_time", "recorded_at", "confirmed_at"), THEN)
    plain = {"id": memory_id, "seq": 1, "content": memory_id, "entity": "api", "project": "app"}
    return MemoryRow.model_construct(**plain | times | fields)


def planned(who, draft, twin, old):
    caller = CALLERS[who]
    draft = Draft(**{"content": "twin", "entity": "api", "source": caller.source} | draft)
    same_text = [] if twin is None else [stored("twin", **twin)]
    return decide(caller, draft, same_text, None if old is None else stored("old", **old))


def in_words(plan):
    def step(verb, review, correction):
        corrects = correction and f"{'offered for' if correction.waits else 'replacing'} {correction.old.id}"
        return " ".join(filter(None, [verb, review, corrects]))

    steps = []
    if plan.reinforce:
        steps.append(step("reinforce", plan.reinforce.values.get("review"), plan.reinforce.correction))
    if plan.create:
        steps.append(
            step("redate" if plan.create.supersedes_twin else "create", plan.create.review, plan.create.correction)
        )
    return ", ".join(steps) or "known"


@pytest.mark.parametrize(
    ("who", "draft", "twin", "old", "expected"),
    [
        ("agent", {}, None, None, "create"),
        ("agent", {"pinned": True}, None, None, "create pending"),
        ("member", {"trigger": "git push"}, None, None, "create pending"),
        ("owner", {"pinned": True}, None, None, "create approved"),
        ("owner", {"pinned": True, "source": "imported"}, None, None, "create pending"),
        ("owner", {"pending": True}, None, None, "create pending"),
        ("agent", {"source": "extracted", "pending": True}, None, None, "create pending"),
        # Repeats.
        ("agent", {}, {}, None, "reinforce"),
        ("agent", {}, APPROVED, None, "reinforce"),
        ("agent", {}, {"project": "other"}, None, "create"),
        ("agent", {}, {"forgotten_at": THEN}, None, "create"),
        ("agent", {}, {"superseded_by": "newer"}, None, "create"),
        ("agent", {"source": "imported"}, {}, None, "known"),
        ("agent", {"source": "imported"}, {"superseded_by": "newer"}, None, "known"),
        ("agent", {"source": "captured", "event_time": THEN}, {}, None, "known"),
        ("agent", {"source": "captured", "event_time": LATER}, {}, None, "reinforce"),
        ("agent", {"pinned": True}, {}, None, "reinforce pending"),
        ("owner", {"pinned": True}, {}, None, "reinforce approved"),
        ("agent", {"pinned": True}, APPROVED, None, "create pending offered for twin"),
        ("owner", {"pinned": True}, APPROVED, None, "reinforce approved"),
        # Corrections.
        ("agent", {}, None, {}, "create replacing old"),
        ("agent", {}, None, {"review": "pending"}, "create pending replacing old"),
        ("agent", {"pending": True}, None, {}, "create pending offered for old"),
        ("agent", {}, None, APPROVED, "create pending offered for old"),
        ("member", {}, None, APPROVED, "create pending offered for old"),
        ("owner", {"source": "imported"}, None, APPROVED, "create pending offered for old"),
        ("owner", {}, None, APPROVED, "create approved replacing old"),
        # Corrections whose text is stored already.
        ("agent", {}, {}, {}, "reinforce replacing old"),
        ("agent", {}, {}, {"memory_type": "procedural"}, "reinforce replacing old"),
        ("agent", {}, {}, APPROVED, "reinforce pending offered for old"),
        ("agent", {}, {"replaces": "another"}, APPROVED, "create pending offered for old"),
        ("agent", {}, APPROVED, APPROVED, "create pending offered for old"),
        ("owner", {}, {}, APPROVED, "reinforce approved replacing old"),
        ("agent", {"event_time": LATER}, {}, {}, "redate replacing old"),
        ("agent", {"event_time": LATER}, APPROVED, {}, "reinforce replacing old"),
        ("agent", {"pinned": True}, APPROVED, {}, "reinforce replacing old, create pending offered for twin"),
    ],
)
def test_what_a_write_does(who, draft, twin, old, expected):
    assert in_words(planned(who, draft, twin, old)) == expected


def test_a_correction_keeps_the_keys_and_the_rule_that_it_does_not_restate():
    plan = planned("agent", {}, None, {"project": None, "user_id": "me", "pinned": True, "trigger": "git push"})
    assert plan.keys.project is None
    assert plan.keys.user_id == "me"
    assert plan.create.draft.pinned
    assert plan.create.draft.trigger == "git push"


@pytest.mark.parametrize("who", CALLERS)
@pytest.mark.parametrize(
    ("action", "allowed"), [("pin or unpin", {"owner"}), ("replace", {"owner"}), ("reject", {"owner", "agent"})]
)
def test_who_may_change_an_approved_memory(who, action, allowed):
    rights.require(CALLERS[who], action, stored("plain"))
    if who in allowed:
        rights.require(CALLERS[who], action, stored("rule", **APPROVED))
    else:
        with pytest.raises(NotAllowed, match=f"can {action} it"):
            rights.require(CALLERS[who], action, stored("rule", **APPROVED))
