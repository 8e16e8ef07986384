"""Credentials known by their place in a program's command line or in a settings file's directive."""

import re
from collections.abc import Iterator

from pensyve.redaction.values import STAND_INS, Secret, is_placeholder, is_wordlike

_ARGUMENT = r"""(?:"([^"\n]{1,256})"|'([^'\n]{1,256})'|([^\s"'`|;&<>-][^\s"'`]*))"""
_SAME_COMMAND = r"(?![\w-])(?:[^\n|;&]|(?<=\\)\n){0,200}? "
_USER = r"""["']?[^\s:%]{1,128}+"""

# The programs, and what stands before the secret. One letter means something else to every program.
_OPTIONS = (
    ("mysql|mysqldump|mysqladmin|mysqlimport|mysqlsh|mariadb|mariadb-dump|7z|7za|7zz|rar|unrar", "-p"),
    ("sshpass", r"(?<=sshpass )-p ?"),
    ("mongo|mongosh|mongodump|mongorestore|mongoexport|mongoimport|twine|cqlsh|cypher-shell|snowsql|beeline", "-p "),
    ("docker login|podman login|buildah login|skopeo login|oras login|registry login|az login|oc login", "-p "),
    ("cf login|fly login|rabbitmqadmin|rdesktop|altool", "-p "),
    ("sqlcmd|osql|isql|bcp|tsql|mssql-cli|mosquitto_pub|mosquitto_sub|ipmitool|zip|unzip|security import", "-P ?"),
    ("redis-cli|valkey-cli|redis-benchmark", "-a "),
    ("ldapsearch|ldapadd|ldapmodify|ldapdelete|ldapwhoami|ldappasswd|vsql|add-generic-password", "-w "),
    ("plink|pscp|putty", "-pw "),
    ("ssh-keygen", "-[NP] "),
    ("nuget push|choco push|openssl enc|gem push", "-k "),
    ("snmpget|snmpwalk", "-[AX] "),
    ("signtool", "/p "),
    ("xfreerdp", "/p:"),
    ("openssl", r"-pass(?:in|out|word)? pass:"),
    ("curl", rf"(?:-[uU] ?|--(?:proxy-)?user[ =]){_USER}:"),
    ("http|https|xh", rf"(?:-a |--auth[ =]){_USER}:"),
    ("smbclient|rpcclient", rf"-U ?{_USER}%"),
    ("sqlplus|impdp|expdp", r"\w{1,64}+/"),
    ("htpasswd", r"-\w{0,4}b\w{0,4} \S{1,200}+ \S{1,64}+ "),
    ("rabbitmqctl", r"(?:add_user|change_password) \S{1,64}+ "),
    ("ConvertTo-SecureString", r"(?<=SecureString )(?:-String )?"),
)
# A bare argument may as well be the next word of a sentence, so it must not look like one.
_LOGINS = (
    r"\b(?:(?:cargo|vault|bao|wandb|snyk|pulumi) (?:login|auth)|add-authtoken|ngrok authtoken|setApiKey|"
    rf"AUTH(?: default)?|pypi-token\.[\w-]{{1,40}}+)(?: --registry [\w-]{{1,40}}+)? {_ARGUMENT}"
)
_DIRECTIVE = (
    r"(?m:(?:\b(?:requirepass|masterauth|rootpw|bindpw|auth_pass|wpa-psk)"
    r"|^[ \t]{0,16}+(?:password|passwd|secret)(?= \S++$))"
    rf"[ \t]{{1,16}}+{_ARGUMENT}(?P<last>[ \t\r]{{0,8}}+$)?)"
)
_PORTS = r"(?:[\d.]{7,15}:)?\d{2,5}:\d{2,5}(?:/\w+)?"


def find(text: str, lowered: str) -> Iterator[Secret]:
    """Every password or token that is given to a well-known program."""
    for programs, option in _OPTIONS:
        if any(program in text for program in programs.split("|")):
            for match in re.finditer(rf"\b(?:{programs}){_SAME_COMMAND}{option}{_ARGUMENT}", text):
                yield from _argument(match, may_be_word=True)
    if any(cue in lowered for cue in ("login", "auth", "setapikey", "pypi-token")):
        for match in re.finditer(_LOGINS, text):
            yield from _argument(match, may_be_word=False)
    if any(cue in lowered for cue in ("pass", "masterauth", "pw", "wpa-psk", "secret")):
        for match in re.finditer(_DIRECTIVE, text):
            is_plain_name = match[0].lstrip().startswith(("passw", "secret"))
            yield from _argument(match, may_be_word=match["last"] is not None and not is_plain_name)


def _argument(match: re.Match[str], *, may_be_word: bool) -> Iterator[Secret]:
    group = next(number for number in (1, 2, 3) if match[number])
    value = match[group]
    if is_placeholder(value) or value.lower() in STAND_INS or re.fullmatch(_PORTS, value):
        return
    if may_be_word or group != 3 or not (is_wordlike(value.rstrip(".,;:")) or "=" in value.rstrip("=")):
        yield Secret(*match.span(group), "password")
