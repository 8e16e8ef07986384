import json

import yaml

from tests.capture.transcripts import Claude, Codex
from tests.support.product import Product, context_of


def test_export_pipes_into_import_and_a_cut_one_is_one_clear_line(product, tmp_path):
    stored = product.cli("remember", "api", "The api listens on port 8080")
    export, target = product.run("export").stdout, Product(tmp_path / "target")

    refused = target.run("import", "-", "--json", stdin=export[:-30])
    assert (refused.returncode, refused.stdout) == (1, "")
    assert "truncated" in refused.stderr
    assert len(refused.stderr.splitlines()) == 1
    done = target.run("import", "-", "--json", stdin=export)
    assert json.loads(done.stdout) == {"imported": 1, "skipped": 0, "reasons": {}}
    assert target.cli("recall", "api port", cwd=product.project)["memories"][0]["id"] == stored["id"]


def test_a_procedure_becomes_a_skill_after_two_successful_episodes(product):
    def use(outcome, *memories):
        episode = server.call("episode_start", participants=["agent"])["episode_id"]
        server.call("episode_end", episode_id=episode, outcome=outcome, used=[memory["id"] for memory in memories])

    with product.mcp() as server:
        proven = server.call("remember", entity="Release: v2", fact="[procedural] Tag <version>, then push the tag")
        once = server.call("remember", entity="db", fact="[procedural] Vacuum after a bulk delete")
        unreviewed = server.call("remember", entity="ci", fact="[procedural] Retry the job twice", pinned=True)
        fact = server.call("remember", entity="api", fact="The api listens on port 8080")
        use("success", proven, once, unreviewed, fact)
        use("failure", once)
        use("success", proven, unreviewed, fact)
    report = product.cli("export", "--skills", "skills")

    [skill] = (product.project / "skills").glob("*/SKILL.md")
    _, head, body = skill.read_text(encoding="utf-8").split("---\n")
    assert yaml.safe_load(head)["name"] == skill.parent.name == f"release-v2-tag-version-then-push-{proven['id'][:8]}"
    assert "Tag <version>, then push the tag" in body
    assert list(report["skipped"]) == [unreviewed["id"]]


def test_sync_says_what_arrived(product):
    folder = product.project / ".pensyve/memories"
    folder.mkdir(parents=True)
    (folder / "api.md").write_text("The api listens on port 8080", encoding="utf-8")

    assert "Arrived, for `pensyve review`: 1" in product.run("sync").stdout


def test_a_rule_is_injected_only_into_the_host_that_does_not_load_it(product, tmp_path):
    rule = "Run database migrations over the direct connection on port 5432, never through pgbouncer"
    (product.project / "CLAUDE.md").write_text(f"- {rule}\n", encoding="utf-8")
    product.cli("import", "CLAUDE.md")

    def injected(host, transcript):
        prompt = "How do I run the database migrations, through pgbouncer?"
        return context_of(product.hook("UserPromptSubmit", host, prompt=prompt, transcript_path=str(transcript.path)))

    codex = Codex(tmp_path, product.project)
    codex.path = codex.path.rename(tmp_path / f"rollout-{codex.path.name}")
    assert rule in injected("codex", codex)
    assert rule not in injected("claude", Claude(tmp_path, product.project))
