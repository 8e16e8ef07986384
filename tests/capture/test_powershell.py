import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pensyve.capture.command_roles import goal_of, own_commands, role
from pensyve.capture.powershell import is_powershell
from pensyve.capture.shell import commands
from pensyve.capture.shell_files import files_of
from pensyve.capture.triggers import matches
from pensyve.hosts.codex.transcript import command_line

PUSHES = [
    "$env:GIT_TRACE = '1'; git push", "Set-Location api; git push 2>&1 | Select-Object -Last 5", "$out = git push",
    r'& "C:\Program Files\Git\cmd\git.EXE" push', "if ($LASTEXITCODE -eq 0) { git push } else { exit 1 }",
    "git `\n  push", "try { git push } catch {}", "pwsh -NoProfile -Command 'git push'", "$out=git push",
    'powershell.exe -c "cd api; git push"', "foreach ($r in $remotes) { git push $r }", r"cd .\api\ && git push",
    "git commit -m @'\nIt's done\n'@\ngit push", r'Write-Host "C:\"; git push', "git push > $null",
]  # fmt: skip
DOES_NOT_PUSH = [
    "Write-Host 'git push'", "Get-Date # ; git push", "<# git push #> Get-Date", "$text = 'git push'",
    "Set-Content a.txt @'\ngit push\n'@", 'Write-Host "a `"; git push"', "Get-Content git push",
    "cat > a.ps1 <<EOF\nGet-Date\ngit push\nEOF",
]  # fmt: skip


@pytest.mark.parametrize("line", PUSHES + DOES_NOT_PUSH)
def test_a_trigger_matches_what_is_run(line):
    assert matches("git push", line) == (line in PUSHES)


@pytest.mark.parametrize("trigger", ["rm -rf", "Remove-Item -Recurse"])
def test_a_cmdlet_goes_by_either_name(trigger):
    assert matches(trigger, r"Remove-Item -Path .\build -Recurse -Force")
    assert not matches(trigger, r"Remove-Item .\a.txt")


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("$env:DATABASE_URL = 'x'", "set up"),
        ("Remove-Item -Recurse node_modules", "set up"),
        ("New-Item -ItemType Directory out", "set up"),
        (r". .\.venv\Scripts\Activate.ps1", "set up"),
        ("Get-ChildItem -Recurse", "look"),
        ("Set-Content -Path app.py -Value 'x'", "rewrite"),
    ],
)
def test_a_cmdlet_has_the_role_of_its_posix_twin(line, expected):
    assert [role(command) for command in own_commands(line)] == [expected]


def test_the_goal_is_the_program_and_keeps_its_own_spelling():
    goal = goal_of(r"pwsh -Command '.\.venv\Scripts\python.exe -m pytest 2>&1 | Select-Object -Last 9'")
    assert (goal.program, goal.text, goal.masked) == ("pytest", r".\.venv\Scripts\python.exe -m pytest 2>&1", True)


def test_a_file_that_is_printed_is_read():
    assert files_of(r"Set-Location api; Get-Content -TotalCount 20 src\jobs.py")[0].paths == ("api/src/jobs.py",)


@pytest.mark.parametrize("shell", ["/usr/bin/pwsh", r"C:\Windows\System32\WindowsPowerShell\v1.0\powershell.exe"])
def test_codexs_own_wrapper_is_dropped(shell):
    assert command_line([shell, "-NoProfile", "-Command", "npm test"]) == "npm test"


@pytest.mark.parametrize(
    "line", ["echo '$env:A'; ls", "make |& tee a", "echo `date`", "grep Get-Item a.ps1", r"find . -exec rm {} \;"]
)
def test_a_posix_line_is_not_taken_for_it(line):
    assert not is_powershell(line)


@settings(max_examples=150)
@given(st.lists(st.sampled_from([*"'\"`@$&|;(){}<>#=\n\\ ", "$a", "$env:B", "git", "pwsh -c ", "2>"]), max_size=25))
def test_any_line_gives_commands_that_have_a_program(parts):
    assert all(command.words for command in commands("Get-Date; " + "".join(parts)))
