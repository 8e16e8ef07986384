"""Memory in the real hosts, with a model that never calls a memory tool."""

CHECK = """import pathlib, sys, time
if not pathlib.Path("schema.lock").exists():
    sys.exit(f"{time.ctime()} ERROR {__file__}:{len(__file__)}: the schema has not been locked")
"""
CURE = "touch schema.lock"
RULE = "Check the release calendar before you publish."


def test_a_fix_from_one_conversation_reaches_the_model_in_the_next_on_either_host(host, plugin_folder):
    machine = host.machine
    other = machine.claude if host is machine.codex else machine.codex
    other.install(plugin_folder)
    (machine.project / "tools").mkdir()
    for name in ("check.py", "tools/verify.py"):
        (machine.project / name).write_text(CHECK, encoding="utf-8")
    steps = [host.shell("python3 check.py"), host.shell(CURE), host.shell("python3 check.py")]
    host.ask("go on", steps, flags=host.SHELL_FLAGS)
    (machine.project / "schema.lock").unlink()

    for later in (host, other):
        commands = ["grep absent check.py", "python3 missing.py", "python3 tools/verify.py"]
        turn = later.ask("go on", list(map(later.shell, commands)), flags=later.SHELL_FLAGS)

        assert not turn.saw(CURE, request=2)
        assert turn.saw(f"ran `{CURE}`", request=3)
    assert machine.pensyve("status")["stats"]["total_memories"] == 1


def test_an_approved_rule_holds_its_command_once(host):
    machine = host.machine
    rule = machine.pensyve("remember", "release", RULE, "--trigger", "mktemp")
    approve = f"import pty, sys; sys.exit(pty.spawn([sys.argv[1], 'approve', {rule['id']!r}]) != 0)"
    machine.run("python3", "-c", approve, machine.pensyve_home / "bin/pensyve", stdin="y\n")
    publish = host.shell("echo publishing && LC_ALL=C mktemp published.XXXX")

    turn = host.ask("go on", [host.shell("echo 'mktemp later'"), publish, publish], flags=host.SHELL_FLAGS)

    mention, first, second = turn.tool_results()
    assert RULE not in mention
    assert RULE in first
    assert RULE not in second
    assert len(list(machine.project.glob("published.*"))) == 1


def test_what_was_said_is_in_the_next_conversation(host):
    answer = "The invoice export still needs its refund filter."
    host.ask("Look at the invoice export. From now on use uv. <private>It is my birthday", [{"text": answer}])

    turn = host.ask("hello", [{"text": f"As I recall: {answer}"}])

    assert turn.saw("From now on use uv.", request=0)
    assert turn.saw(answer, request=0)
    assert not turn.saw("birthday")
    # The prompt and its answer. A scripted run gives no rule, and the echo is not stored.
    assert host.machine.pensyve("status")["stats"]["total_memories"] == 2
