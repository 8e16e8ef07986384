import pytest

from pensyve.capture.statements import statements

INSTRUCTIONS = """From now on use uv
going forward, tests live next to the code
Always run the linter before committing.
never push directly to main
Please don't ever edit the generated client by hand.
Remember that staging shares its database with QA.
In the future, ask before adding a dependency.
I prefer small commits with plain messages.
We never use default exports.
Make sure you always pin action versions.
Whenever you touch the schema, regenerate the types.
When writing tests, use the factory helpers.
Run mypy before every commit.
All new endpoints must have an integration test.
Don't use lodash in this repo.
You should never log email addresses.
Can you always use British spelling in the docs?
Our convention is snake_case for table names.
In this project we keep SQL out of the handlers.
Rule: no force pushes to shared branches
Only use pnpm for installs.
Next time, squash the fixups before pushing.
Commit messages should be in the imperative mood.
Don't add co-author trailers to commits.
I'd rather you asked before deleting files.
You must not commit secrets.
Ab sofort bitte nur noch pnpm verwenden.
以后都用 uv 安装依赖"""
CORRECTIONS = """No, the config lives in etc/app.toml.
That's wrong, the limit is 50 requests a minute.
Actually the worker uses RabbitMQ, not Redis.
We use pnpm here, not npm.
I told you to leave the lockfile alone.
Stop adding comments to every line.
You keep forgetting the licence header.
We no longer support Python 3.9.
Use ruff, not black.
Wrong file: the settings are in config/base.py.
No. The queue is called billing-events.
That's not right. Invoices are numbered per tenant."""
DECISIONS = """We decided to keep the monolith.
Let's go with Postgres for the job queue.
We've agreed on trunk-based development.
we switched from npm to pnpm last week
Decision: dates are stored in UTC.
We'll use Vitest instead of Jest.
We're standardising on Ruff.
I chose SQLite because it needs no server.
We dropped Enzyme in favour of Testing Library."""
ORDINARY = """Fix the failing login test.
Why does the build always fail on Mondays?
The cache never expires, which looks like the bug.
It always returns null for guests.
Never mind, I found it.
how many times do we retry a failed card
when you get a sec, add a changelog entry
The buttons should be blue.
Don't delete the comments.
I like the second layout.
never seen this error before
Always fails on the second run
Should we always pin versions?
Maybe we should go with Postgres.
We haven't decided on a queue library.
Don't touch the tests for now.
Don't commit yet.
Do you remember where the config is?
No, thanks.
no, try again
Actually, can you show me the diff first?
Stop the dev server.
Let's go with option 2.
Let's add a retry to the uploader.
Run the tests for this project.
Add a README to this repo.
Every time I run it, the port is taken.
The banner should say "Always wear a helmet".
Use the helper from utils.py here.
When I click save, nothing happens.
I can't remember the flag for verbose output.
The date picker rejects dates in the future.
> Always commit the lockfile."""


@pytest.mark.parametrize(
    ("kind", "prompt"),
    [
        (kind, prompt)
        for kind, prompts in (("instruction", INSTRUCTIONS), ("correction", CORRECTIONS), ("decision", DECISIONS))
        for prompt in prompts.splitlines()
    ],
)
def test_a_lasting_statement_is_found_whole(kind, prompt):
    assert [(found.kind, found.text) for found in statements(prompt)] == [(kind, prompt)]


@pytest.mark.parametrize("prompt", ORDINARY.splitlines())
def test_ordinary_talk_is_not(prompt):
    assert statements(prompt) == []


@pytest.mark.parametrize(
    ("prompt", "text"),
    [
        ("Fix the header. Never use inline styles. They break the CSP. Then rebuild.",
         "Never use inline styles. They break the CSP."),
        ("You ran the migrations in a transaction. Always do that.",
         "You ran the migrations in a transaction. Always do that."),
        ("From now on:\n- tabs in Go\n- spaces in YAML\nNow fix it", "From now on: - tabs in Go - spaces in YAML"),
    ],
)  # fmt: skip
def test_a_statement_keeps_the_sentences_that_it_needs(prompt, text):
    assert [found.text for found in statements(prompt)] == [text]


def test_an_instruction_that_guards_a_command_offers_it_as_a_trigger():
    found = statements("Always run `make lint` before `git push`. Never run `terraform apply`. Always use `uv` here.")
    assert [statement.trigger for statement in found] == ["git push", "terraform apply", None]


def test_pasted_rules_are_not_the_users():
    assert statements("Review this:\n```\nAlways close the file.\n```") == []
    assert statements("\n".join(f"Never call function number{n} twice." for n in range(9))) == []
