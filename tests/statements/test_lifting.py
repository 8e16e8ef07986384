import pytest
from hypothesis import given
from hypothesis import strategies as st

from pensyve.statements.commands import guarded_command
from pensyve.statements.hinting import may_last
from pensyve.statements.lifting import directives, gist, is_rule, statements
from pensyve.statements.withdrawals import withdrawals

INSTRUCTIONS = """From now on use uv
going forward, tests live next to the code
Always run the linter before committing.
never push directly to main
Please don't ever edit the generated client by hand.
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
Next time, squash the fixups before pushing.
You must not commit secrets.
Never put a ticket number in the commit message: it breaks the changelog.
how many times do i have to say it, no new deps
How many times do I have to tell you? No inline styles.
never git push --force
never rebase
from now on no more semicolons
never use `any`
Always show me the diff first
i told you before, dont use any
for future reference, use make test
Ab sofort bitte nur noch pnpm verwenden.
以后都用 uv 安装依赖"""
CORRECTIONS = """We use pnpm here, not npm.
No, we no longer support Python 3.9."""
DECISIONS = """We decided to keep the monolith.
We've agreed on trunk-based development.
we switched from npm to pnpm last week
Decision: dates are stored in UTC.
We're standardising on Ruff.
let's migrate to Vitest
The OpenAPI file is the source of truth.
I don't want feature flags"""
ORDINARY = """Fix the failing login test.
Why does the build always fail on Mondays?
The cache never expires, which looks like the bug.
It always returns null for guests.
Never mind, I found it.
how many times do we retry a failed card
when you get a sec, add a changelog entry
Buttons should be blue on the checkout page. Don't use the mock server, it is down.
A customer wrote: I always want my receipts by post. Add a postal option.
My manager says we must always squash, but I disagree.
dont touch _models.py, im editing it
Never restart the worker. It is migrating right now.
never stop the server, im testing on it
always show the sidebar on desktop
Never redirect guests to the login page
dont ever do that again
I prefer the second layout.
never seen this error before
Always fails on the second run
Should we always pin versions?
Maybe we should always go through the queue.
We haven't decided on a queue library.
Don't touch the tests for now.
Always use the staging key in this session.
no, try again
Let's go with option 2.
let's switch to the other branch
I don't want the button to be red
Add a test so we catch this going forward
Every time I run it, the port is taken.
The banner should say "Stay safe. Always wear a helmet. Never ride at night."
The date picker rejects dates in the future.
Add a test so that we don't break this in the future
> Always commit the lockfile."""
NOT_THEIR_OWN = [
    "Implement the following plan:\n\nAlways close the file. Never use globals.",
    "Do this\n\n# Migration\nAlways back up the table first.",
    "fix these\n  65:46  error  Never use require() imports  no-require-imports",
    "src/a.py:3:1: E731 Never assign a lambda expression",
    'The reviewer left "Always validate the header first" but that is nonsense',
    "review comment from the bot:\n\nNever return None from a handler.\n\nI think that is wrong",
    "1. yes\n2. always use UTC\n3. never retry",
    "1) keep it, 2) always retry twice",
    "Review this:\n```\nAlways close the file.\n```",
    "You are a commit message bot. Never write more than one line.",
    "\n".join(f"Never call function number{n} twice." for n in range(9)),
]


@pytest.mark.parametrize(
    ("kind", "prompt"),
    [
        (kind, prompt)
        for kind, prompts in (("instruction", INSTRUCTIONS), ("correction", CORRECTIONS), ("decision", DECISIONS))
        for prompt in prompts.splitlines()
    ],
)
def test_a_blunt_statement_is_found_whole_and_hinted_at(kind, prompt):
    assert [(found.kind, found.text) for found in statements(prompt)] == [(kind, prompt)]
    assert may_last(prompt)


@pytest.mark.parametrize("prompt", [*ORDINARY.splitlines(), *NOT_THEIR_OWN])
def test_task_wording_and_the_words_of_others_are_not(prompt):
    assert statements(prompt) == []


@pytest.mark.parametrize(
    ("prompt", "text"),
    [
        ("Fix the header. Never use inline styles. They break the CSP. Then rebuild.",
         "Never use inline styles. They break the CSP."),
        ("You ran the migrations in a transaction. Always do that.",
         "You ran the migrations in a transaction. Always do that."),
        ("From now on:\n- tabs in Go\n- spaces in YAML\nNow fix it", "From now on:\n- tabs in Go\n- spaces in YAML"),
    ],
)  # fmt: skip
def test_a_statement_keeps_the_sentences_that_it_needs(prompt, text):
    assert [found.text for found in statements(prompt)] == [text]
    assert is_rule(text)


@pytest.mark.parametrize(
    ("prompt", "everywhere"),
    [
        ("never add co-author lines. thats for every repo btw", True),
        ("no emoji in commit messages, in any of my projects", True),
        ("Always sign commits, not just in this repo", True),
        ("Always use the logger everywhere", False),
        ("Never commit build output. Then list the stars for all repos.", False),
    ],
)
def test_a_rule_can_be_meant_for_every_project(prompt, everywhere):
    assert [found.everywhere for found in statements(prompt)] == [everywhere]


@pytest.mark.parametrize(
    ("rule", "command"),
    [
        ("Always run `make lint` before `git push`.", "git push"),
        ("Never run `terraform apply`.", "terraform apply"),
        ("never git push --force", "git push --force"),
        ("never force-push to main", "git push --force"),
        ("Don't ever run terraform destroy without asking", "terraform destroy"),
        ("never use git reset --hard, it loses work", "git reset --hard"),
        ("never rm -rf anything", "rm -rf"),
        ("always run the linter before git commit", "git commit"),
        ("never run npm run deploy on Fridays", "npm run deploy"),
        ("never run make clean", "make clean"),
        ("never make changes to the schema", None),
        ("Never use `any` in types", None),
        ("Always use `uv` here.", None),
        ("never rebase a pushed branch", None),
    ],
)
def test_the_command_that_a_rule_guards(rule, command):
    assert guarded_command(rule) == command


def test_an_order_has_one_gist_in_its_wordings_and_another_in_its_opposite():
    assert directives("Fix the form. dont add docstrings. Don't commit yet. Run the tests.") == ["dont add docstrings."]
    assert gist("dont add docstrings") == gist("I told you, do not add docstrings!") != gist("add docstrings")


@pytest.mark.parametrize(
    ("prompt", "hinted"),
    [
        ("I think we should keep prices as integer cents instead of floats, because rounding broke refunds", True),
        ("no, we don't want a cache here. the database should be the only source of truth", True),
        ("run the tests and commit", False),
        ("why does the invoice export skip refunded orders?", False),
        ("the login page is still broken", False),
    ],
)
def test_what_may_last_gets_a_hint(prompt, hinted):
    assert may_last(prompt) == hinted


PIECES = [
    "never ",
    "use ",
    "tabs",
    ". ",
    "\n",
    '"',
    "`",
    "from now on",
    ":",
    "- ",
    "1. ",
    "forget the ",
    " rule",
    "’",
    "\0",
]


@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=3), max_size=25).map("".join))
def test_whatever_is_found_is_an_exact_part_of_the_prompt(prompt):
    found = [each.text for each in statements(prompt)] + [each.words for each in withdrawals(prompt)]
    assert all(text in prompt for text in found + directives(prompt))
