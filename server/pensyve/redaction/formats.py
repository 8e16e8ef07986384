"""Credentials known by their own shape: providers' tokens, private keys, headers and URLs."""

import re
from collections.abc import Iterator

from pensyve.redaction.values import STAND_INS, Secret, is_placeholder, is_random, is_wordlike

# Kind, lower-case cues, pattern. An escaped newline or a percent-encoded character may stand just before a token.
_TOKEN_START = r"(?:(?<![A-Za-z0-9])|(?<=\\[nrt])|(?<=%[0-9A-F]{2}))"
_TOKENS = (
    ("anthropic-key", "sk-ant-", r"sk-ant-[\w-]{20,}"),
    ("openai-key", "sk-", r"sk-(?:(?:proj|svcacct|admin|or-v1)-[\w-]{20}|(?:[a-z]{2,8}-)?[A-Za-z0-9]{20})[\w-]*"),
    ("github-token", "ghp_ gho_ ghu_ ghs_ ghr_ github_pat_", r"gh[pousr]_[A-Za-z0-9]{20}\w*|github_pat_\w{22,}"),
    ("gitlab-token", "glpat- gldt- glrt- glptt- glcbt-", r"gl(?:pat|dt|rt|ptt|cbt)-[\w-]{20,}(?:\.\w{2}\.\w{9})?"),
    ("aws-key", "akia asia abia acca", r"(?:AKIA|ASIA|ABIA|ACCA)[A-Z0-9]{16}(?![A-Za-z0-9])"),
    ("google-key", "aiza ya29. gocspx- 1//0", r"AIza[\w-]{30,}|ya29\.(?:c\.)?[\w-]{20,}|(?:GOCSPX-|1//0)[\w-]{24,}"),
    ("slack-token", "xox xapp-", r"(?:xox[abeoprs]|xapp)-\d[A-Za-z0-9-]{9,}"),
    ("stripe-key", "k_live_ k_test_ whsec_", r"[sr]k_(?:live|test)_[A-Za-z0-9]{16,}|whsec_[A-Za-z0-9+/=]{24,}"),
    ("npm-token", "npm_", r"npm_[A-Za-z0-9]{30,}"),
    ("pypi-token", "pypi-", r"pypi-Ag[\w-]{30,}"),
    ("huggingface-token", "hf_", r"hf_[A-Za-z0-9]{30,}"),
    ("sendgrid-key", "sg.", r"SG\.[\w-]{16,32}\.[\w-]{16,}"),
    ("twilio-key", "sk", r"SK[0-9a-f]{32}(?![A-Za-z0-9])"),
    ("mailgun-key", "key-", r"(?<![_-])key-[0-9a-f]{32}(?![A-Za-z0-9])"),
    ("digitalocean-token", "_v1_", r"do[opr]_v1_[0-9a-f]{40,}"),
    ("docker-token", "dckr_", r"dckr_[po]at_[\w-]{20,}"),
    ("shopify-token", "shpat_ shpca_ shppa_ shpss_", r"shp(?:at|ca|pa|ss)_[0-9a-fA-F]{32,}"),
    ("vault-token", "hvs. hvb.", r"hv[sb]\.[\w-]{24,}"),
    ("telegram-token", ":aa", r"(?:bot)?\d{8,10}:AA[\w-]{30,}"),
    ("age-key", "age-secret-key-", r"AGE-SECRET-KEY-1[A-Z0-9]{50,}"),
    (
        "api-key",
        "gsk_ xai- pplx- r8_ lin_api_ ntn_ sbp_ sb_secret_ dapi glsa_ glc_ sntry pmak- atatt dp. nfp_ tskey- psy_",
        r"(?:gsk_|xai-|pplx-|r8_|lin_api_|ntn_|sbp_|glsa_|nfp_|dp\.(?:pt|st|ct|sa)\.)[A-Za-z0-9]{30}[\w-]*"
        r"|(?:sb_secret_|glc_|sntry[su]_|PMAK-|ATATT3|tskey-[a-z]{3,6}-|psy_)[\w+=-]{30,}|dapi[0-9a-f]{32,}",
    ),
    (
        "api-key",
        "fo1_ fm2_ pscale_ figd_ rubygems_ nrak- pul- bkua_ ccipat_ tvly- nvapi- napi_ rnd_ ops_ lsv2_ sq0 shippo_ cio",
        r"(?:fo1_|fm2_|pscale_(?:pw|tkn|oauth)_|figd_|lsv2_(?:pt|sk)_|sq0(?:atp|csp)-|nvapi-|ops_(?=eyJ))[\w+/=-]{22,}"
        r"|(?:rubygems_|NRAK-|pul-|bkua_|CCIPAT_|tvly-|napi_|rnd_|cio)(?=[A-Za-z]{0,40}+\d)[A-Za-z0-9]{22}\w*",
    ),
    ("terraform-token", ".atlasv1.", r"[A-Za-z0-9]{14}\.atlasv1\.[\w=-]{40,}"),
    ("azure-secret", "q~", r"[\w~.]{3}\dQ~[\w~.-]{30,}"),
    # A private key as Kubernetes and CI variables hold it: `-----BEGIN`, then its label, in base64.
    ("private-key", "ls0tls1crudjti", r"LS0tLS1CRUdJTi(?:BSU0EgUFJJ|BQUklW|BFQyBQUklW|BPUEVOU1NI)[A-Za-z0-9+/=]+"),
    ("jwt", "eyj", r"(?<![_-]eyJ)eyJ(?:(?![_-]eyJ|\\)[\w-]){8,}+\.[\w-]{2,}+\.[\w-]*+(?:\.[\w-]{16,}+){0,2}"),
)

# The secret is the last group that took part. What precedes it says that it is one, so any shape will do.
_IN_CONTEXT = (
    (
        "url-password",
        "://",
        r"""://[^\s/:@"'`]{0,128}+:(?!\d{1,5}[/?#,"'])((?:(?!://)[^\s"`]){1,256}?)@"""
        r"""(?![^\s/@"',]{0,64}+@|[^\s/@.:]{0,32}+/[^\s/@.]{1,32}+@)""",
    ),
    ("url-password", "://", r"://((?=[A-Za-z]{0,64}+\d)[A-Za-z0-9]{24,128}+|[a-f]{32,64}+)@"),
    ("url-password", "@tcp(", r"(?<=\w):([^\s:]{1,128}?)@tcp\("),
    ("webhook", "hooks.slack.com", r"hooks\.slack\.com/(?:services|workflows|triggers)/([A-Za-z0-9/]{20,})"),
    ("webhook", "/api/webhooks/", r"discord(?:app)?\.com/api/webhooks/\d{1,24}/([\w-]{20,})"),
    ("webhook", "webhook.office.com", r"/IncomingWebhook/([\w/-]{32,})"),
    ("url-password", "jdbc:oracle", r"jdbc:oracle:\w{1,8}:\w{1,64}+/([^\s@]{1,128}+)@"),
    ("password", "chpasswd", r"""\becho ["']?\w{1,32}+:([^\s"'|]{3,256}+)["']? ?\| ?(?:sudo )?chpasswd"""),
    ("password", ":5432:", r"(?m:^[\w.*-]{1,128}+:5432:[\w*-]{1,64}+:[\w*-]{1,64}+:(\S++)\r?$)"),
    ("url-signature", "sig= signature=", r"(?i:[?&](?:sig|x-amz-signature|x-goog-signature))=([\w%+/=-]{20,})"),
    ("password", "auth", r"""(?:\bauth ?= ?|(?:Basic|Digest)Auth)\(["'][^"'\n]{1,128}+["'], ?["']([^"'\n]{3,256}+)"""),
    ("password", '"auth"', r'"auth": ?"([A-Za-z0-9+/]{20,}+={0,2})"'),
    (
        "password",
        "sudo password-stdin",
        r"""\becho (?:-n )?["']?([^\s"'`|]{3,256}+)["']? ?\| ?(?:sudo -S\b|[^\n|;&]{0,160}?--password-stdin)""",
    ),
    (
        "password",
        "identified password",
        r"(?:(?i:identified by|(?:with|encrypted|login) password|identified with \w{1,40} by)|PASSWORD)"
        r" '([^'\n]{1,256})'",
    ),
    ("password", "machine", r"\bmachine \S{1,128}+\s{1,16}login \S{1,128}+\s{1,16}password (\S+)"),
    ("password", "</", r"(?i:<(?:\w{0,16}(?:password|passphrase|secret|api_?key|token))>([^<\n]{1,256})</)"),
)

# These contexts also hold names and numbers, so only a random value counts.
_IF_RANDOM = (
    ("url-key", "=", r"[?&](?i:key|code|auth|appid|app_id|hapikey|subscription-key|sas|otp)=([\w%+/=.~-]{12,}+)"),
    # Most providers now mark a key with a prefix that says what it is.
    (
        "api-key",
        "_live_ _test_ _prod_ sk_ _pat_ secret_ _key_ _api_ _token_",
        r"(?<![\w\\-])(?!pk_)((?:[a-z]{2,10}_(?:live|test|prod|sk|pat|secret|key|api|token)|sk|secret)"
        r"_[A-Za-z0-9]{24,}+)",
    ),
)

# These contexts also occur in prose ("Bearer authentication"), so a word is left alone.
_SCHEME = r"(?:bearer|basic|token|bot|apikey|api-key|key|negotiate|ntlm)"
_AUTHORIZATION = r"""authorization\\?["']?\]? ?[:=,] {0,4}\\?["'`]?"""
_HEADERS = (
    (
        "authorization",
        rf"""(?i:{_AUTHORIZATION}{_SCHEME} {{1,4}})([\w.~+/=:|-]{{6,}})""",
    ),
    ("authorization", r"""(?i:authorization["']?: ?["']?)([\w~+/=-]{20}[\w.~+/=-]*)"""),
    ("bearer", r"\b[Bb]earer ([\w~+/=-]{16}[\w.~+/=-]*)"),
    ("cookie", r"(?i:cookie: [^\n]{0,200}?(?:sess|sid|auth|token)[\w.-]{0,24}=)([\w%.~+/=:-]{16,})"),
)

_KEY_LABEL = r"[A-Z0-9 ]{0,24}PRIVATE KEY(?: BLOCK)? ?-{4,5}"
_KEY_GAP = r"""(?:[\s"'>#,]|\\{1,2}[nr]|\+ )"""
_KEY_HEADER = r"(?:Proc-Type|DEK-Info|Version|Comment): [^\n\\]{0,80}"
_KEY_FROM_START = (
    rf"-{{4,5}} ?BEGIN {_KEY_LABEL}(?:"
    rf"(?:{_KEY_GAP}*+(?:{_KEY_HEADER}|[A-Za-z0-9+/=]{{16,}}+))++"
    rf"(?:(?:{_KEY_GAP}|[A-Za-z0-9+/=.…]){{0,200}}+-{{4,5}} ?END {_KEY_LABEL}"
    rf"|(?:\r?\n|\\n)[A-Za-z0-9+/=]++(?![^\r\n.…]))?"
    rf"|(?:\r?\n|\\n)[A-Za-z0-9+/=.…\s\\]{{4,4096}}+-{{4,5}} ?END {_KEY_LABEL}"
    rf"|\s{{1,16}}MI[A-Za-z0-9+/]{{4,}})"
)
# Read backwards from the END line: the short last line, then full ones.
_KEY_BODY_REVERSED = r"(?:\s|n\\)*+[A-Za-z0-9+/=]{0,39}+(?:(?:\s|n?\\)*+[A-Za-z0-9+/=]{20,}+)++"


def find(text: str, lowered: str) -> Iterator[Secret]:
    """Every credential of a known shape. The results may overlap."""
    if "private key" in lowered:
        yield from _private_keys(text)
    for kind, cues, pattern in _TOKENS:
        if any(cue in lowered for cue in cues.split()):
            for match in re.finditer(f"{_TOKEN_START}(?:{pattern})", text, re.ASCII):
                if not re.fullmatch(r"[\w-]{0,16}?[xX*_-]{12,}|[\w-]{0,16}(?i:your)[a-zA-Z_-]*", match[0][:80]):
                    yield Secret(*match.span(), kind)
    for kind, cues, pattern in _IN_CONTEXT:
        if any(cue in lowered for cue in cues.split()):
            for match in re.finditer(pattern, text):
                group = match.lastindex or 0
                if not is_placeholder(match[group]) and match[group].lower() not in STAND_INS:
                    yield Secret(*match.span(group), kind)
    for kind, cues, pattern in _IF_RANDOM:
        if any(cue in lowered for cue in cues.split()):
            for match in re.finditer(pattern, text):
                if is_random(match[1].rpartition("_")[2]) or is_random(match[1]):
                    yield Secret(*match.span(1), kind)
    for cue, pattern in _HEADERS:
        if cue in lowered:
            for match in re.finditer(pattern, text, re.ASCII):
                value = match[1].rstrip(".:")
                if not is_placeholder(value) and (len(value) >= 20 or not is_wordlike(value) or _mixes_case(value)):
                    yield Secret(match.start(1), match.start(1) + len(value), "authorization")


def _mixes_case(value: str) -> bool:
    return len(re.findall(r"[a-z][A-Z]", value)) >= 2


def _private_keys(text: str) -> Iterator[Secret]:
    """Whole keys, and keys that lost their start or their end to a truncated paste."""
    for match in re.finditer(_KEY_FROM_START, text):
        yield Secret(*match.span(), "private-key")
    position = 0
    for end in re.finditer(rf"-{{4,5}} ?END {_KEY_LABEL}", text):
        if body := re.match(_KEY_BODY_REVERSED, text[position : end.start()][::-1]):
            yield Secret(end.start() - body.end(), end.end(), "private-key")
        position = end.end()
