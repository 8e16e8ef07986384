import json
from functools import cache
from itertools import combinations
from pathlib import Path

import pytest

from pensyve.capture.fixes import error_of
from pensyve.hosts.transcript import Run
from pensyve.text.failures import kind_of
from pensyve.text.fix_text import is_for

# Each is one error; the fields vary from one time to the next.
ERRORS = [
    'Traceback (most recent call last):\n  File "{dir}/{file}.py", line {n}, in <module>\n    import yaml\n'
    "ModuleNotFoundError: No module named 'yaml'",
    "ModuleNotFoundError: No module named 'requests'",
    "ImportError: cannot import name 'Mapping' from 'collections' ({dir}/{file}.py)",
    "KeyError: 'tenant'",
    "KeyError: 'region'",
    "FileNotFoundError: [Errno 2] No such file or directory: '{dir}/config.yaml'",
    "FileNotFoundError: [Errno 2] No such file or directory: '{dir}/seed.csv'",
    "____ test_total ____\n>   assert total() == 4\nE   assert 3 == 4\nE    +  where 3 = total()\n\n"
    "tests/{file}.py:{n}: AssertionError\nFAILED tests/{file}.py::test_total - assert 3 == 4\n1 failed in {n}.2s",
    "____ test_tax ____\nE   assert 3 == 4\nFAILED tests/{file}.py::test_tax - assert 3 == 4\n1 failed in {n}.2s",
    "src/{file}.ts({n},7): error TS2307: Cannot find module '@acme/ui' or its type declarations.\nFound {n} errors.",
    "src/{file}.ts({n},7): error TS2307: Cannot find module '@acme/db' or its type declarations.",
    "\x1b[96m{file}.ts\x1b[0m:{n}:3 - \x1b[91merror\x1b[0m TS2322: Type 'string' is not assignable to type 'number'.",
    "node:internal/modules/loader:{n}\n  throw err;\nError: Cannot find module 'sharp'\n    at x ({dir}/a.js:{n}:1)",
    "Error: listen EADDRINUSE: address already in use :::3000",
    "{time} ERROR [pid {n}] connect ECONNREFUSED 10.0.0.{n}:5432 after {n}ms",
    "{time} ERROR [pid {n}] connect ECONNREFUSED 10.0.0.{n}:6379 after {n}ms",
    "npm error code ERESOLVE\nnpm error ERESOLVE unable to resolve dependency tree\n"
    "npm error A complete log of this run can be found in: {dir}/{n}-debug.log",
    "error[E0432]: unresolved import `serde`\n --> src/{file}.rs:{n}:5\nerror: could not compile `{file}`",
    "error: linker `cc` not found\nerror: could not compile `{file}` due to {n} previous errors",
    "./{file}.go:{n}:2: undefined: slots.Plan",
    "panic: runtime error: invalid memory address\n[signal SIGSEGV addr=0x{n}f]\ngoroutine {n} [running]:",
    "{file}.c:{n}:10: fatal error: zlib.h: No such file or directory\nmake: *** [Makefile:{n}: all] Error 1",
    "{file}.c:{n}:10: fatal error: png.h: No such file or directory\nmake: *** [Makefile:{n}: all] Error 1",
    "bash: line {n}: jq: command not found",
    "bash: line {n}: yq: command not found",
    "{dir}/{file}.sh: line {n}: protoc: command not found",
    "[{time}] the schema cache in {dir} is stale; rebuild it",
    "TypeError: <Order object at 0x7f{n}ab> is not JSON serializable",
    "curl: (22) The requested URL returned error: 401",
    "curl: (22) The requested URL returned error: 503",
    'Exception in thread "main" java.lang.OutOfMemoryError: Java heap space\n\tat a.B.c({file}.java:{n})',
    "{file}.py:{n}: error: Name 'ledger' is not defined  [name-defined]",
    "ERROR: migration lock held, see {dir}/{file}.log ({time})",
    "RuntimeError: schema registry is out of date in {file}.py line {n}",
    "Error: ENOENT: no such file or directory, open '{dir}/manifest.json'",
    "error: generated client missing at {dir}/{file}.ts",
]
PLACES = [
    {"dir": "/home/ana/shop", "file": "orders", "n": 12, "time": "2026-03-14T10:00:01.123Z"},
    {"dir": "/tmp/ci-4/build/x", "file": "cart_view", "n": 208, "time": "2027-01-02 23:59:59,001"},
    {"dir": "C:\\Users\\bo\\app", "file": "main", "n": 7, "time": "Mar 14 09:15:00"},
]
ERROR = "ModuleNotFoundError: No module named 'yaml'"


def signature(output):
    return error_of(Run("make check", output, 1)).signature


@pytest.mark.parametrize("error", ERRORS)
def test_an_error_is_the_same_wherever_and_whenever(error):
    assert len({signature(error.format(**place)) for place in PLACES}) == 1


def test_different_errors_share_nothing():
    for one, other in combinations(ERRORS, 2):
        hashes = [set(signature(error.format(**PLACES[0])).split()) for error in (one, other)]
        assert not hashes[0] & hashes[1], (one, other)


@pytest.mark.parametrize(
    "run",
    [
        Run("grep -r needle .", "", 1),
        Run("cd src && rg needle", "", 1),
        Run("git grep needle", "", 1),
        Run("make | grep warning", "", 1),
        Run("diff a b", "< error: old\n> error: new", 1),
        Run("git diff --exit-code", "-raise ValueError: x", 1),
        Run("test -f x", "", 1),
        Run("[ -f x ]", "", 1),
        Run("npm run dev", "Error: stopped", 130),
        Run("pytest", "KeyboardInterrupt", 2),
        Run("cat build.log", ERROR, None),
        Run("make", "warning: unused\nerror: ignored", 0),
        Run("pytest | tail", f"{ERROR}\n4 passed", 0),
    ],
    ids=lambda run: run.command,
)
def test_not_every_exit_code_or_scary_word_is_an_error(run):
    assert error_of(run) is None


@pytest.mark.parametrize("run", [Run("pytest 2>&1 | tail", ERROR, 0), Run("pytest", ERROR, None)])
def test_output_decides_when_the_exit_code_is_hidden(run):
    assert error_of(run).text == ERROR


# What real programs printed: an error, the same error in another folder, file and line, and another of its sort.
TOOLCHAINS = json.loads(Path(__file__).with_name("toolchains.json").read_bytes())


@cache
def error_from(output):
    return error_of(Run("./check", output, 1))


def offered(first, later):
    taught, met = error_from(first), error_from(later)
    return is_for(taught.signature, met.signature, met.context)


@pytest.mark.parametrize("name", TOOLCHAINS)
def test_a_real_error_matches_itself_elsewhere_and_no_other(name):
    outputs = TOOLCHAINS[name]
    assert offered(outputs["first"], outputs["same"])
    assert not offered(outputs["first"], outputs["other"])
    # Both shells say that the same program is missing.
    others = (each["first"] for key, each in TOOLCHAINS.items() if key != name and {key, name} != {"bash", "zsh"})
    assert not any(offered(outputs["first"], other) for other in others)


@pytest.mark.parametrize("name", TOOLCHAINS)
def test_a_real_error_is_laid_to_the_environment_or_to_the_code(name):
    error = error_of(Run("./check", TOOLCHAINS[name]["first"], 1))
    assert kind_of(error.text) in (["environment"] if TOOLCHAINS[name]["environment"] else ["code", "repository"])


@pytest.mark.parametrize(
    "logged", ["ERROR:root:metrics are off", "2026-03-14 10:00:01 ERROR: metrics are off", "error: metrics are off"]
)
def test_one_shared_line_is_not_the_same_error(logged):
    assert not offered(f"{logged}\n{ERROR}", f"{logged}\nDEPOT_ID is not set")
    assert not offered(f"{logged}\n{ERROR}", f"{logged}\nKeyError: 'depot'")


def test_a_log_line_before_the_error_is_no_part_of_it():
    assert offered(f"ERROR:root:metrics are off\n{ERROR}", ERROR)
    assert not offered("ERROR:root:metrics are off\nDEPOT_ID is not set", f"ERROR:root:metrics are off\n{ERROR}")


def test_a_makefile_line_number_is_a_place():
    assert offered("Makefile:2: *** missing separator.  Stop.", "Makefile:4: *** missing separator.  Stop.")
