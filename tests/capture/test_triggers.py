import shlex

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pensyve.capture.shell import commands
from pensyve.capture.triggers import matches, risks_error
from pensyve.text.fix_text import FixText

RUNS = {
    "git push": [
        "git push", "git add -A && git commit -m x && git push origin main", "git -C api push", "git --no-pager push",
        "git -c user.name=x push -f", "(cd api; git push)", "GIT_TRACE=1 git push", "/usr/bin/git push 2>&1 | tail",
        "sudo -u deploy env A=1 time git push", "bash -lc 'cd x && git push'", "make\ngit push", 'echo "$(git push)"',
        "if true; then git push; fi", "for r in a b; do git push $r; done", "git \\\n  push", "timeout 30 git push",
        "false || git push &", '"git" push', "git 2>/dev/null push", "cat <<EOF\nx\nEOF\ngit push", "eval 'git push'",
        "git commit -m \"$(cat <<'EOF'\nIt's done\nEOF\n)\" && git push", "cat > f <<EOF && git push\nx\nEOF",
    ],
    "tsc": [
        "npx tsc --noEmit", "npx -y -p typescript tsc", "pnpm exec tsc", "yarn tsc", "./node_modules/.bin/tsc -b",
        "pnpm --filter web exec tsc", "npm exec -- tsc", "bunx tsc", "npx tsc@5", "ls | xargs -n 1 tsc",
    ],
    "pytest": [
        "uv run pytest", "uv run --with x python -m pytest -q", "python3.12 -m pytest", "poetry run pytest",
        "docker compose exec -T web pytest", ".venv/bin/pytest", "uv --directory api run pytest",
    ],
    "uv run": ["uv run pytest"],
    "npx tsc": ["tsc"],
    "npm test": ["npm run test", "npm --prefix web test"],
    "rm -rf": ["rm -fr build", "sudo rm -r -f build"],
    "git push --force": ["git push origin main --force", "git push -f"],
    "terraform apply": ["terraform -chdir=infra apply"],
    "docker compose up": ["docker-compose up -d", "docker compose -f a.yml up"],
    "pip install": ["python -m pip install x", "pip3 install x"],
    "deploy.sh": ["./scripts/deploy.sh prod", "bash scripts/deploy.sh"],
    "manage.py migrate": ["python manage.py migrate", "uv run ./manage.py migrate"],
    "make deploy": ["make ENV=prod deploy", "make -j 4 build deploy"],
}  # fmt: skip
DOES_NOT_RUN = {
    "git push": [
        'echo "git push"', "echo git push", "git commit -m 'then git push'", "git commit -m push", "git pushd",
        "git stash push", "# git push", "cat <<EOF\ngit push\nEOF", "grep -r 'x && git push' .", "git pull", "",
        "echo 'a; git push'", "cat <<'EOF'\n$(git push)\nEOF", "git log --grep push", 'echo "unclosed && git push',
    ],
    "tsc": ["cat tsconfig.json", "which tsc", "command -v tsc", "pnpm add tsc", "tsc-watch", "ls tsc"],
    "pytest": ["pip install pytest", "uv add pytest", "python -c 'import pytest'", "uv run --with pytest ruff"],
    "git push --force": ["git push", "git push --force-with-lease"],
    "sudo rm": ["rm x"],
    "": ["ls"],
}  # fmt: skip


def cases(table):
    return [(trigger, line) for trigger, lines in table.items() for line in lines]


@pytest.mark.parametrize(("trigger", "line"), cases(RUNS))
def test_a_line_that_runs_the_command_matches(trigger, line):
    assert matches(trigger, line)


@pytest.mark.parametrize(("trigger", "line"), cases(DOES_NOT_RUN))
def test_a_line_that_only_mentions_it_does_not(trigger, line):
    assert not matches(trigger, line)


@settings(derandomize=True, deadline=None)
@given(st.text(alphabet="ab '\"$();&|\n\\#<é", max_size=20))
def test_quoting_decides(text):
    quoted = shlex.quote(f"{text} git push")
    assert not matches("git push", f"echo {quoted}")
    assert matches("git push", f"echo {quoted} && git push")


@pytest.mark.parametrize("unit", ["a|", "a|&", "a;", "a&&", "a=(", ")", "$(a ", "<<a "])
def test_a_huge_line_is_read_only_up_to_the_limits(unit):
    found = commands("git push\n" + unit * 15_000)
    assert found[0].words == ("git", "push")
    assert len(found) <= 500


def test_nothing_past_the_thousandth_pipe_is_parsed():
    assert matches("git push", "a" + "|&a" * 400 + "|git push")
    assert not matches("git push", "echo '" + "|" * 1_001 + "'; git push")


@pytest.mark.parametrize(
    ("failed", "error", "step", "risky", "safe"),
    [
        ("git add a/[x].ts", "no matches found: a/[x].ts", "ran it as `git add 'a/[x].ts'`",
         ["git add b/[y].ts", "cat b/[y].ts"], ["git add 'b/[y].ts'", "git add b.ts", "[ -f a ] && ls *.ts"]),
        ("pytest -q", "KeyError", "ran it as `uv run pytest -q`", ["pytest", "pytest -x"], ["uv run pytest", "ls"]),
        ("npm ci", "ERESOLVE", "ran it as `npm ci --legacy-peer-deps`",
         ["npm ci"], ["npm ci --legacy-peer-deps", "npm test"]),
        ("git -C a status", "unexpected '-C'", "ran it as `git status`", ["git -C b status"], ["git status -s"]),
        ("rtk bun test", "unknown", "ran it as `bun test`", ["rtk bun test"], ["bun test", "rtk git add"]),
        ("npm run e2e", "refused", "ran `docker compose up -d`",
         ["npm run e2e"], ["docker compose up -d && npm run e2e", "npm run lint"]),
        ("timeout 5 make", "zsh: command not found: timeout", "ran it as `make`",
         ["cd a && timeout 60 ./serve"], ["make", "pytest --timeout 5"]),
        ("make", "missing separator", "edited Makefile", [], ["make"]),
    ],
)  # fmt: skip
def test_a_line_risks_an_error_if_it_is_alike_and_lacks_the_cure(failed, error, step, risky, safe):
    fix = str(FixText(failed, [error], [step]))
    assert [line for line in risky + safe if risks_error(fix, line)] == risky
