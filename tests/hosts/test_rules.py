"""Giving a rule and taking it back, in the real hosts."""

from tests.support.terminal import terminal

RULE = "never rebase a pushed branch"
LATER = "forget the rebase thing, rebasing is fine now"


def test_a_rule_is_learned_approved_and_taken_back_from_inside_the_conversation(host):
    with terminal(host) as session:
        session.type(RULE)
        session.wait_for(f'Pensyve: learned "{RULE}"')
        [item] = host.machine.pensyve("review")["items"]
        key = item["memory"]["id"][:8]
        session.type(f"pensyve approve {key}")
        session.wait_for(f'Pensyve: approved "{RULE}"')
        assert host.ask("hello").saw("follow them")

        session.type(LATER)
        session.wait_for(f'Pensyve: suspended "{RULE}"')
        suspended = host.ask("hello")
        assert suspended.saw(LATER)
        assert not suspended.saw("follow them:")

        skill = "$pensyve:pensyve" if host.name == "codex" else "/pensyve"
        session.type(f"{skill} reject {key}")
        session.wait_for(f'Pensyve: rejected "{RULE}"')
    assert not host.ask("hello").saw(RULE)


def test_a_scripted_run_can_take_a_rule_back_but_neither_gives_nor_approves_one(host):
    rule = host.machine.pensyve("remember", "git", RULE, "--pinned")

    assert host.ask("Always answer in JSON.").saw("<pensyve-hint>")
    assert host.ask(f"pensyve approve {rule['id'][:8]}").saw(RULE)
    assert [item["memory"]["id"] for item in host.machine.pensyve("review")["items"]] == [rule["id"]]

    host.ask(LATER)
    assert not host.ask("hello").saw(RULE)
