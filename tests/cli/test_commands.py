import socket

import pytest


def test_json_is_the_tools_own_object(product):
    stored = product.cli("remember", "auth", "Tokens are RS256")
    with product.mcp() as server:
        assert product.cli("recall", "RS256", "--types", "semantic,episodic") == server.call("recall", query="RS256")
        assert product.cli("inspect", "--memory-id", stored["id"]) == server.call("inspect", memory_id=stored["id"])
        assert product.cli("status") == server.call("status")


def test_forget_prints_the_command_that_undoes_it(product):
    product.cli("observe", "--about-entity", "ci", "--content", "The cache was stale")
    undo = product.run("forget", "--entity", "ci").stdout.split()[-2:]
    assert product.cli("inspect", "ci")["memories"] == []
    assert product.cli(*undo) == {"restored_count": 1}
    assert "The cache was stale" in product.run("recall", "cache", "--all-projects", cwd=product.root).stdout


def test_an_id_serves_to_correct_inspect_and_forget(product):
    old = product.cli("remember", "db", "The port is 6543")["id"][:8]
    assert f"in place of {old}" in product.run("remember", "db", "The port is 7000", "--supersedes", old).stdout
    assert f"pensyve inspect --memory-id {old}" in product.run("inspect", old).stdout
    [new] = product.cli("recall", "*")["memories"]
    assert product.cli("forget", new["id"][:8])["forgotten_count"] == 1


def test_status_gives_no_counts_for_a_gateway_that_is_down(product):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        product.env["PENSYVE_URL"] = f"http://127.0.0.1:{closed.getsockname()[1]}"
        shown = product.run("status").stdout
    assert "the counts are unknown" in shown
    assert "Memories" not in shown


def test_stored_text_is_neither_markup_nor_escape_codes_in_a_table(product):
    product.cli("remember", "[red]ui", "[bold]x[/nope] \x1b]0;title\x07 :smile:")
    table = product.run("inspect", "[red]ui").stdout
    assert "[red]ui: [bold]x[/nope]" in table
    assert ":smile:" in table
    assert "\x1b" not in table


@pytest.mark.parametrize(
    ("arguments", "named"),
    [
        (["forget"], "exactly one"),
        (["restore", "12345678"], "12345678"),
        (["recall", "x", "--as-of", "soon"], "ISO 8601"),
        (["recall", "x", "--tuning", "{"], "JSON"),
        (["recall", "x", "--limit", "many"], "--limit"),
        (["remember", "only-an-entity"], "FACT"),
        (["recal", "x"], "did you mean 'recall'"),
        (["recall", "which", "port"], "in quotes"),
        (["forget", "database"], "--entity NAME"),
        (["import", "--git", "--from", "shop"], "--from goes with a database"),
        (["config", "set", "inject", "loud"], "quiet"),
        (["config", "set", "colour", "red"], "no setting"),
        (["config", "set", "url", "http://127.0.0.1:1", "--project"], "only capture and inject"),
    ],
)
def test_an_error_is_one_line_that_names_the_cause(product, arguments, named):
    done = product.run(*arguments)
    assert done.returncode > 0
    assert done.stdout == ""
    assert len(done.stderr.splitlines()) == 1
    assert named.lower() in done.stderr.lower()


def test_config_keeps_comments_hides_secrets_and_yields_to_the_environment(product):
    product.home.mkdir()
    file = product.home / "config.toml"
    file.write_text("# mine\r\nPENSYVE_NAMESPACE = 'work'\r\n", encoding="utf-16")
    assert product.cli("config", "set", "api_key", "not-shown") == {"api_key": "(hidden)"}
    assert "# mine" in file.read_text(encoding="utf-8")
    assert product.cli("config")["namespace"] == "work"
    product.env["PENSYVE_NAMESPACE"] = "play"
    assert product.cli("status")["namespace"] == "play"
