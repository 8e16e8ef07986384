import pytest

from pensyve.capture.work import work_in
from pensyve.hosts.transcript import Run


@pytest.mark.parametrize(
    ("command", "output", "code", "result"),
    [
        ("uv run pytest -q", "", 0, "passed"),
        ("cd web && npm test", "", 1, "failed"),
        ("pnpm --filter api run test:unit 2>&1", "", 0, "passed"),
        ("python -m unittest discover", "", 1, "failed"),
        ("python manage.py test", "", 0, "passed"),
        ("./gradlew :app:test", "", 0, "passed"),
        ("bash scripts/test.sh", "", 2, "failed"),
        ("go test ./... | tail -5", "--- FAIL: TestTax\nFAIL", 0, "failed"),
        ("cargo test 2>&1 | tail", "test result: ok. 8 passed; 0 failed", 0, "passed"),
        ("pytest && git push", "12 passed\nerror: failed to push", 1, "passed"),
        ("pytest && git push", "", 0, "passed"),
        ("npx vitest run; echo done", "Tests 2 failed | 3 passed", 0, "failed"),
        ("pytest | head -1", "collecting", 0, "unknown"),
        ("make test", "3 passed", None, "passed"),
        ("pytest", "command not found", 127, None),
        ("pytest --collect-only", "", 0, None),
        ("test -f setup.py", "", 1, None),
        ("npm install jest", "", 0, None),
        ("git commit -m 'run pytest'", "", 0, None),
        ("cat tests/test_tax.py", "", 0, None),
    ],
)
def test_how_a_test_command_ended(command, output, code, result):
    assert work_in(Run(command, output, code)).tests == result


@pytest.mark.parametrize(
    ("command", "code", "reverted"),
    [
        ("git revert --no-edit HEAD", 0, True),
        ("git -C api reset --hard HEAD~1", 0, True),
        ("git revert HEAD", 1, None),
        ("git revert --abort", 0, None),
        ("git reset --soft HEAD~2", 0, None),
        ("git reset --hard origin/main", 0, None),
    ],
)
def test_whether_a_commit_was_taken_back(command, code, reverted):
    assert work_in(Run(command, "", code)).reverted is reverted
