"""What the plugin's hooks, skills and permissions do in the real hosts."""

RULE = "Never run the seed script against production."


def test_a_conversation_starts_with_the_briefing_and_a_mention_brings_the_skill(host):
    host.machine.pensyve("remember", "database", RULE, "--pinned")

    turn = host.ask("@pensyve status")

    assert turn.saw(RULE, request=0)
    assert turn.saw("A bare question is a recall", request=0)


def test_a_subagent_gets_the_rules_and_the_lesson_for_its_task(host):
    lesson = "The staging database listens on port 6543."
    host.machine.pensyve("remember", "database", RULE, "--pinned")
    host.machine.pensyve("remember", "staging", lesson)

    turn = host.ask("Hand this on.", host.delegate("Find which port the staging database listens on."))

    subagents = [number for number in range(len(turn.requests)) if not turn.saw("Hand this on.", number)]
    assert subagents
    assert turn.saw(RULE, subagents[0])
    assert turn.saw(lesson, subagents[0])


def test_only_forgetting_needs_the_users_permission(host):
    host.machine.pensyve("remember", "database", RULE)

    turn = host.ask(
        "Tidy up.", [host.call("pensyve_forget", entity="database"), host.call("pensyve_recall", query="seed")]
    )

    refused, recalled = turn.tool_results()
    assert "forgotten_count" not in refused
    assert RULE in recalled


def test_claude_accepts_the_manifests(machine, plugin_folder):
    for manifest in ("marketplace.json", "plugin.json"):
        report = machine.run("claude", "plugin", "validate", "--strict", plugin_folder / ".claude-plugin" / manifest)
        assert "Validation passed" in report.stdout
