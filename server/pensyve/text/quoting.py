"""Quoting for PowerShell, as `shlex` does for other shells."""

import re


def powershell_quoted(word: str) -> str:
    """PowerShell ends a string at a curly quote too."""
    return "'" + re.sub("['‘’‚‛]", r"\g<0>\g<0>", word) + "'"
