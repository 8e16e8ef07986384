from pensyve.transfer.repository_notes import repository_notes
from tests.support.product import git

WANTED = [
    "AGENTS.md",
    "api/CLAUDE.md",
    ".cursorrules",
    ".cursor/rules/sql.mdc",
    ".claude/rules/api/style.md",
    "DECISIONS.md",
    ".github/copilot-instructions.md",
    ".github/instructions/ui.instructions.md",
    "docs/adr/0001-queues.md",
    "docs/architecture-decisions/use-redis.md",
    "docs/ADR-7-ids.md",
]
OTHERS = [
    "README.md",
    "docs/agents.md",
    "docs/adr/template.md",
    "docs/adr/README.md",
    "docs/adr/diagram.png",
    "docs/rules/E501.md",
    ".github/PULL_REQUEST_TEMPLATE.md",
    ".claude/commands/ship.md",
    ".claude/settings.json",
    "vendor/lib/AGENTS.md",
    "tests/fixtures/CLAUDE.md",
    "src/decisions/engine.py",
    "docs/quadrant.md",
]


def test_it_finds_tracked_rules_and_records_and_follows_no_link(product):
    root = product.project
    for name in (*WANTED, *OTHERS):
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text("Keep it short.\n", encoding="utf-8")
    (product.root / "diary.md").write_text("Private.\n", encoding="utf-8")
    (root / "CLAUDE.md").symlink_to(product.root / "diary.md")
    (root / "GEMINI.md").touch()
    git(root, "add", "--force", ".")
    (root / "api/AGENTS.md").write_text("Not tracked.\n", encoding="utf-8")

    assert sorted(path.as_posix() for path in repository_notes(root)) == sorted(WANTED)
