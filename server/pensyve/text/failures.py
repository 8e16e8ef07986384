"""What kind of trouble an error is, and which changes are no cure for any."""

import re
from typing import Literal

from pensyve.text.patterns import regex

Kind = Literal["usage", "environment", "code", "repository", "transient", "other"]

# The first kind that matches is the error's.
_KINDS: dict[Kind, re.Pattern[str]] = {
    # The command was written wrongly for this shell, or for this version of the program.
    "usage": regex(
        r"(?i)no matches found|bad substitution|event not found|unexpected argument '-|bad option|flag provided but"
        r"|(?:unknown|unrecognized|invalid|illegal|unsupported|no such) (?:flag|option|switch|(?:sub)?command)"
        r"|unrecognized arguments|is not a \w+ command|shell quoting|quoting issues"
    ),
    # Something is not installed, running, set, permitted or up to date.
    "environment": regex(
        r"(?im)command not found|: not found$|not recognized as|executable (?:file )?(?:not found|doesn't exist)"
        r"|no module named|(?:cannot|can't|could not|failed to) (?:find|resolve) (?:module|package|import) ['\"]?@?\w"
        r"|cannot find module '\S*node_modules|can't locate \S+ in @INC|no required module|go\.(?:sum|mod)\b"
        r"|unresolved import `\w+`|package [\w.]+ does not exist|\.h(?:pp)?'?:? (?:no such file|file not found)"
        r"|cannot find -l|undefined reference|shared (?:object|librar)|linker \S+ not found|CMake Error|no rule to make"
        r"|^make\S*: \S+: no such file|missing separator|no matching (?:distribution|version)"
        r"|ERESOLVE|ERR_PNPM|lock ?file|\.lock\b|non-resolvable"
        r"|could not resolve dependenc|(?:missing script|script not found)|externally.managed|not installed"
        r"|permission denied|not permitted|EACCES|EPERM|read-only file|no space left|out of ?memory|too many open files"
        r"|connection (?:refused|to server)|ECONNREFUSED|already in use|EADDRINUSE|cannot connect"
        r"|is (?:the )?\w+ running|environment variable|cannot load such file|failed opening required"
        r"|(?-i:\b[A-Z][A-Z\d]*_[A-Z\d_]+)\W{0,3} (?:is )?(?:not set|required|missing|unset|must be)"
        r"|KeyError: '(?-i:[A-Z\d]+_[A-Z\d_]+)'|certificate|not logged in|authentication (?:failed|required)"
        r"|(?:relation|database|role|table) \S+ does not exist|no such table|pending migration|\bstale\b|out of date"
        r"|requires? (?:python|node|go|java|ruby)\b|unsupported (?:engine|class file)|NODE_MODULE_VERSION"
    ),
    # A compiler, a linter or a test objects to the code.
    "code": regex(
        r"(?m)(?i:assert)|expect\(|^--- FAIL|^FAIL|^●"
        r"|\b(?:Name|Syntax|Type|Reference|Attribute|Index|Indentation)Error\b"
        r"|\bTS\d{4}|^error\[E\d+\]|^\S+\.\w+(?::\d+)+:|^\d+:\d+ +error|^[A-Z]{1,4}\d{3,4} |panic|(?i:\bunused\b)"
        r"|is not defined|undefined (?:function|method|(?:local )?variable)"
    ),
    # Git objects to the state that the work happens to be in, and says itself what to do.
    "repository": regex(
        r"\bCONFLICT\b|could not apply|nothing (?:added )?to commit|no changes added|would be overwritten|pathspec"
        r"|\b(?:tag|branch)\b.{0,200} already exists|already (?:checked out|used by worktree)|\[rejected\]"
        r"|no upstream branch|not fully merged|divergent branches|(?:unstaged|uncommitted) changes"
        r"|unmerged (?:file|path)|paths are ignored|possible to fast-forward"
    ),
    "transient": regex(r"(?im): EOF$|timed? ?out|connection reset|ECONNRESET|rate limit|try again|bad gateway"),
}
_SETTINGS = regex(
    r"(?i)(?:^|[/\\])(?:\.env[\w.-]*|\.[\w.-]*(?:rc|-versions?)|(?:GNU)?makefile|justfile|dockerfile[\w.-]*|gemfile"
    r"|CMakeLists\.txt|go\.(?:mod|work)|pom\.xml|requirements[\w.-]*\.txt|(?:package|[tj]sconfig[\w.-]*|turbo)\.json"
    r"|[\w.-]*(?:config|settings)\.(?:json|ya?ml)|[\w.-]+\.config\.[cm]?[jt]s|(?:docker-)?compose[\w.-]*\.ya?ml"
    r"|pnpm-workspace\.yaml|[\w.-]+\.(?:toml|ini|cfg|conf|mk|gradle|gradle\.kts|properties|csproj))$"
)
_BYPASS = regex(
    r"--no-(?:verify|gpg-sign|check-certificate|hooks)\b|\bcommit(?: -[\w-]+)* -[a-z]*n[a-z]*\b"
    r"|(?i:hooksPath)|\.git/hooks"
    r"|\b(?:HUSKY|LEFTHOOK|NODE_TLS_REJECT_UNAUTHORIZED|PYTHONHTTPSVERIFY)=0|\b\w*(?:SKIP|NO_VERIFY|INSECURE)\w*="
    r"|\b(?:pre-commit|husky|lefthook) uninstall|(?i:(?:ssl_?verify|strict-ssl|gpgsign)[= ]false)|\bchmod (?:-R )?0?777"
    r"|\b(?:git (?:-C \S+ )?(?:push|add)|p?npm (?:i|install|ci))\b[^&|;`]{0,200} (?:-f|--force\S*)(?![\w-])"
    r"|\bcurl\b[^&|;`]{0,200} -[a-zA-Z]*k[a-zA-Z]*\b|--(?:insecure|trusted-host|break-system-packages|exit-zero)"
    r"|--(?:skip\w*|ignore-(?:scripts|engines|errors|platform-reqs)|deselect|passWithNoTests|no-error|no-strict)"
    r"|-D\S*[sS]kip|-Wno-error|\s-x test\b|\|\| *(?:true\b|:|exit 0)"
)
_POSING = regex(r"(?i)it\W*passed\W+after\W+this\b.*")


def kind_of(error: str) -> Kind:
    return next((kind for kind, pattern in _KINDS.items() if pattern.search(error)), "other")


def is_miswritten(error: str) -> bool:
    """Whether the command cannot run here as it was written."""
    return kind_of(error) == "usage" or "command not found" in error


def is_settings(path: str) -> bool:
    """Whether a file says how the project is built or run, rather than being its code."""
    return bool(_SETTINGS.search(path[-300:]))


def bypasses(command: str) -> set[str]:
    """The ways in which a command turns a check off instead of satisfying it."""
    return {found.split()[-1] for found in _BYPASS.findall(command)}


def without_cure(line: str) -> str:
    """A line of output, up to any words that imitate those with which a fix brings in its cure."""
    return _POSING.sub("", line).rstrip()
