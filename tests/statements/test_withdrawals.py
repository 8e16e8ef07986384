import pytest

from pensyve.statements.withdrawals import may_withdraw, meant, nearest, withdrawals

RULES = {
    "rebase": "never rebase a pushed branch",
    "squash": "From now on always squash commits before merging.",
    "deps": "how many times do i have to say it, no new deps",
    "force": "never git push --force",
    "pnpm": "We use pnpm here, not npm.",
    "wrap": "Always wrap lines at 80 columns",
    "tests": "Never skip the tests.",
    "ask": "Never commit without asking",
    "tabs": "Never use tabs. They break the YAML files.",
    "changelog": "Always update the changelog",
    "dates": "Always use moment for dates",
    "quotes": "Always use single quotes",
    "mypy": "Always run mypy before a release",
    "emoji": "Never put emojis in headings",
}


def taken_back(prompt, **options):
    return {key for withdrawal in withdrawals(prompt, **options) for key in meant(withdrawal, RULES)}


@pytest.mark.parametrize(
    ("prompt", "key"),
    [
        ("forget the rebase thing, rebasing is fine now", "rebase"),
        ("actually rebasing pushed branches is ok now", "rebase"),
        ("Forget what I said about squashing commits, that rule no longer applies.", "squash"),
        ("we don't squash anymore", "squash"),
        ("Scrap the squash rule and fix the login form", "squash"),
        ("From now on never squash commits before merging", "squash"),
        ("going forward, don't squash", "squash"),
        ("I changed my mind about squashing", "squash"),
        ("new deps are fine now", "deps"),
        ('drop the "no new deps" rule', "deps"),
        ("force pushing is allowed again", "force"),
        ("you can `git push --force` from now on", "force"),
        ("From now on use npm instead of pnpm", "pnpm"),
        ("we switched from pnpm to bun", "pnpm"),
        ("from now on wrap lines at 100 columns", "wrap"),
        ("you can use tabs again", "tabs"),
        ("ignore my earlier instruction about tabs", "tabs"),
        ("I take back what I said about tabs", "tabs"),
        ("no need to update the changelog any more", "changelog"),
        ("you no longer have to update the changelog", "changelog"),
        ("stop updating the changelog from now on", "changelog"),
        ("the changelog rule doesn't apply anymore", "changelog"),
        ("stop updating the changelog, nobody reads it", "changelog"),
        ("we dropped the changelog requirement", "changelog"),
        ("I no longer want you to update the changelog", "changelog"),
        ("nvm the squash rule", "squash"),
        ("I was wrong about tabs", "tabs"),
        ("forget that, tabs are fine", "tabs"),
        ("from now on use luxon for dates", "dates"),
        ("delete the squash rule", "squash"),
        ("the squash rule is outdated", "squash"),
        ("that rule about tabs was silly, drop it", "tabs"),
        ("forget that i said never rebase", "rebase"),
        ("forget about not rebasing", "rebase"),
        ("ignore the rebase thing", "rebase"),
        ("i dont care about tabs anymore", "tabs"),
        ("i'm ok with tabs now", "tabs"),
        ("ok i give up, you can use tabs", "tabs"),
        ("pushed branches can be rebased now", "rebase"),
        ("emojis are fine in headings now", "emoji"),
        ("squashing is optional now", "squash"),
        ("mypy isnt needed anymore", "mypy"),
        ("skip mypy from now on", "mypy"),
        ("we got rid of mypy", "mypy"),
        ("from now on run pyright before a release instead", "mypy"),
        ("change of plan: always use double quotes", "quotes"),
    ],
)
def test_a_rule_is_taken_back_or_changed(prompt, key):
    assert taken_back(prompt) == {key}


@pytest.mark.parametrize(
    "prompt",
    [
        "rebase this branch on main",
        "rebasing is fine this time",
        "forget the rebase thing for now",
        "is rebasing fine now?",
        "maybe we should drop the squash rule",
        "don't forget the squash rule",
        "Do not ignore what I said about squashing",
        "never forget the rule about tabs",
        'The README says "rebasing is fine now", fix that',
        "> forget what I said about squashing",
        "Dana wrote: forget the rebase thing, rebasing is fine now",
        "the tests are fine now",
        "tests are ok now",
        "you can commit now",
        "stop squashing",
        "from now on also use luxon for dates",
        "forget about the changelog, just fix the bug",
        "you can push now",
        "forget the test thing, let's look at the login form",
        "remove the eslint rule about tabs",
        "forget the commit rule",
        "forget what I said about the colour of the banner",
        "never rebase a pushed branch",
        "Always rebase before opening a pull request",
        "Never squash commits that others have reviewed and signed",
        "Always git push after a commit",
        "the changelog doesn't render anymore",
        "once the freeze ends new deps are fine again",
        "the ban on tabs is not lifted",
        "tabs are fine in Makefiles now",
        "you can use tabs",
        "skip mypy",
        "the tests aren't needed anymore",
        "Always run pyright before a release",
        "Always use double quotes in JSON",
        *RULES.values(),
    ],
)
def test_other_talk_takes_nothing_back(prompt):
    assert taken_back(prompt) == set()


def test_a_script_does_not_change_rules_by_giving_its_own_orders():
    assert taken_back("Never update the changelog.") == {"changelog"}
    assert taken_back("Never update the changelog.", scripted=True) == set()


def test_that_rule_is_the_one_just_given():
    [withdrawal] = withdrawals("actually, scratch that rule")
    assert meant(withdrawal, RULES, "tabs") == ["tabs"]
    assert meant(withdrawal, RULES) == []


@pytest.mark.parametrize("prompt", ["stop running mypy, CI does it", "no more mypy", "forget about mypy"])
def test_words_that_may_be_for_the_moment_are_left_to_the_model(prompt):
    assert taken_back(prompt) == set()
    assert may_withdraw(prompt)
    assert nearest(prompt, RULES) == "mypy"


def test_the_rule_that_a_prompt_may_replace():
    assert nearest("I think we should keep merge commits rather than squash them", RULES) == "squash"
    assert nearest("I think the banner should be blue", RULES) is None
