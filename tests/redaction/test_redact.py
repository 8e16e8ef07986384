"""What is taken out of a text and what is left. Every secret is built from parts at run time."""

import base64
import json
import random
import string
import textwrap

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pensyve.redaction import redact


def noise(length, alphabet=string.ascii_letters + string.digits):
    return "".join(random.Random(length).choices(alphabet, k=length))


def encoded(value):
    return base64.urlsafe_b64encode(json.dumps(value).encode()).decode().rstrip("=")


HEX = "0123456789abcdef"
TOKENS = [
    ("anthropic-key", "sk-" + "ant-api03-" + noise(93) + "AA"),
    ("openai-key", "sk-" + "proj-" + noise(20) + "_-" + noise(100)),
    ("openai-key", "sk-" + noise(48)),
    ("github-token", "gh" + "p_" + noise(36)),
    ("github-token", "gh" + "p_" + "a" * 36),
    ("github-token", "github" + "_pat_" + noise(22) + "_" + noise(59)),
    ("gitlab-token", "gl" + "pat-" + noise(20)),
    ("aws-key", "AK" + "IA" + noise(16, string.ascii_uppercase + "234567")),
    ("google-key", "AI" + "za" + noise(35)),
    ("google-key", "ya" + "29." + noise(80)),
    ("slack-token", "xo" + "xb-" + noise(12, string.digits) + "-" + noise(24)),
    ("stripe-key", "sk_" + "live_" + noise(24)),
    ("stripe-key", "wh" + "sec_" + noise(32)),
    ("npm-token", "np" + "m_" + noise(36)),
    ("pypi-token", "py" + "pi-AgEI" + noise(70)),
    ("huggingface-token", "h" + "f_" + noise(34)),
    ("sendgrid-key", "S" + "G." + noise(22) + "." + noise(43)),
    ("twilio-key", "S" + "K" + noise(32, HEX)),
    ("digitalocean-token", "do" + "p_v1_" + noise(64, HEX)),
    ("telegram-token", noise(9, string.digits) + ":A" + "A" + noise(33)),
    ("api-key", "gs" + "k_" + noise(52)),
    ("jwt", f"{encoded({'alg': 'HS256'})}.{encoded({'sub': '1'})}.{noise(43)}"),
]
SURROUNDINGS = [
    "{}",
    "use {} for CI",
    "`{}`.",
    'x="{}"',
    "({})",
    "密钥是{}请保密",
    "a\\n{}",
    "?q=%20{}&b",
    "line\r\n{}\r\n",
]

PASSWORD = "hun" + "ter2x"
ASSIGNMENTS = [
    "DB_PASSWORD={}",
    "export PGPASSWORD='{}' && psql",
    "run with password={} and retry",
    "the config has password: {} for now",
    'password = "{}"',
    'const dbPassword: string = "{}";',
    '{{"user": "app", "password": "{}"}}',
    '{{\\"password\\": \\"{}\\"}}',
    "db:\n  password: {}\n  port: 5432",
    "  - MYSQL_ROOT_PASSWORD={}",
    "spring.datasource.password={}",
    "config['password'] = '{}'",
    "'secret' => '{}',",
    'apiKey := "{}"',
    "client_secret={}&grant_type=code",
    "Server=db;User Id=sa;Pwd={};Encrypt=true",
    "AWS_SECRET_ACCESS_KEY={}",
    "SECRET_KEY_BASE={}",
    "X-Api-Key: {}",
    "//registry.example.com/:_authToken={}",
    "tool --password {} --verbose",
    "tool --api-key={}",
    "mysql -u root -p{} shop",
    "curl -s -u admin:{} https://example.com",
    "docker login -u me -p {} example.com",
    "redis-cli -h cache -a {} ping",
    "ENV DB_PASSWORD {}",
    "CREATE USER app WITH PASSWORD '{}';",
    "<password>{}</password>",
    "**Password:** {}",
    "The staging password is {}.",
    "The password for the staging database is `{}`",
    "log in as admin with password {} first",
    "Password for prod: {}",
    "user admin, pass: {}",
    "| password | {} |",
    "数据库密码是{}，请保密",
    "- name: DB_PASSWORD\n  value: {}",
    "os.environ.setdefault('DB_PASSWORD', '{}')",
    'user.setPassword("{}");',
    "user.set_password('{}')",
    'builder().withApiKey("{}").build()',
    'builder().password("{}").build()',
    "db:\n  password:\n    {}\n  port: 5432",
    "password: >-\r\n  {}\r\n",
    '"client_secret":\n  "{}",',
    "api key: {}",
    "The API key is {}",
    "The password was changed to {} today",
    "Пароль: {}",
    "PASSWORD_ADMIN={}",
    '<add key="ApiKey" value="{}" />',
    'password: str | None = "{}"',
    'password: SecretStr = SecretStr("{}")',
    'password = """{}"""',
    "password = “{}”",
    'process.env.DB_PASSWORD || "{}"',
    'get(url, auth=("admin", "{}"))',
    "echo {} | docker login -u me --password-stdin",
    'echo "{}" | sudo -S make install',
    "app:{}@tcp(db:3306)/shop",
    "postgres://app:{}@db.example.com:5432/shop",
    "redis://:{}@localhost",
    "requirepass {}",
    "redis-server --requirepass {} --port 6380",
    "keytool -list -storepass {} -keystore a.jks",
    "twine upload -u __token__ -p {} dist/*",
    "sqlcmd -S db -U sa -P {} -Q 'select 1'",
    "cargo login {}",
    "ldapsearch -x -D cn=admin -w {} -b dc=a",
    "openssl pkcs12 -export -passout pass:{} -out a.p12",
    "smbclient //files/share -U ann%{}",
    "htpasswd -bc users ann {}",
    "Connect-Db -Password {} -Force",
    "mysql -u root \\\n  -p{} shop",
    "echo 'root:{}' | chpasswd",
    "db.local:5432:shop:app:{}",
    "Authorization: Bearer {}",
    '-H "authorization: Basic {}"',
    '{{"Authorization": "Token {}"}}',
]

INNOCENT = [
    "Fixed in 3f786850e387550fdab836ed7e6dc881de23001b, see 550e8400-e29b-41d4-a716-446655440000",
    'password = os.environ["DB_PASSWORD"]',
    "API_KEY=os.getenv('API_KEY')",
    "token: process.env.GITHUB_TOKEN",
    "password=settings.db_password",
    "connect(user=user, password=password)",
    "secret = get_secret(name)",
    "client_secret = secrets.token_hex(32)",
    "BasicAuth(username=auth[0], password=auth[1])",
    "whoami(token=token).name and sign(signing_key=private_key_pem)",
    "self.access_token = auth_info",
    "_credential: TokenCredential",
    'pick("password", "username")',
    "All 12 tests pass 100% of the time, and we pass utf8mb4 to the driver",
    "password: ${DB_PASSWORD}",
    "export API_KEY=$OPENAI_API_KEY",
    'TOKEN="$(gh auth token)"',
    "token: ${{ secrets.NPM_TOKEN }}",
    'password: "{{ vault_password }}"',
    "API_KEY=<your key>",
    "API_KEY=your-api-key-here",
    "OPENAI_API_KEY=sk-...",
    "GITHUB_TOKEN=gh" + "p_" + "x" * 36,
    "PASSWORD=********",
    "DB_PASSWORD=\nDB_HOST=localhost",
    "postgres://user:password@localhost/db",
    "postgres://app:${DB_PASSWORD}@db/shop",
    "http://localhost:3000/@scope/package",
    "ssh://git@example.com:2222/a/b.git",
    "Authorization: Bearer $TOKEN",
    "Authorization: Bearer <token>",
    "Send an Authorization: Bearer header, as Bearer authentication requires.",
    "def login(password: str, token: Optional[str] = None):",
    "  password: string;",
    "max_tokens=4096, token_limit: 128000, TOKEN_TTL=3600",
    "PASSWORD_FILE=/run/secrets/db and GOOGLE_APPLICATION_CREDENTIALS=./keys/service.json",
    "PWD=/home/me/shop",
    "Forgot password: the link expires after an hour.",
    "The password is hashed with bcrypt. The token is valid for 15 minutes. The secret is to start early.",
    "The password is argon2id-hashed and the token is base64-encoded.",
    "Refresh token: 30-day lifetime",
    "Pass --password or --token to the CLI, or use --password-stdin.",
    "if password == other:",
    "id-token: write",
    "credentials: 'include'",
    "CACHE_KEY=users_v2, primary key: id",
    "Use sk-learn for the task-scheduler-with-a-very-long-name-here",
    "The file starts with -----BEGIN " + "PRIVATE KEY----- and ends with -----END " + "PRIVATE KEY-----.",
    "mysql -u root -p shop",
    'setPassword(value); setPassword(""); getpass("Password: "); get_secret("db-main-2")',
    'resetPassword("ann2@example.com") and set_secret("db-main-2", value)',
    "password:\n  type: string\n  minLength: 12",
    "password:\n  secretKeyRef:\n    name: db2",
    "if not password:\n    raise\nsecret:\n  - db_2",
    "Password:\nSorry, try again.",
    "token:\n  ${CI_TOKEN}",
    "The API key is base64url, and we pass the API key to oauth2proxy. The secret key is ed25519.",
    "TOKEN_ADDRESS=0x3f786850e387550fdab836ed SECRET_NAME=prodDatabase2026 PASSWORD_MIN_LENGTH=12",
    'echo "$TOKEN" | docker login --password-stdin',
    "pass: 12/14 tests, password: 1Password has it",
    "Reset password - step2 of the flow",
    "docker run --name mysql -p3306:3306 mysql:8",
    "max_token=4096000",
    "PWD=/a/b OLDPWD=/Users/Ann",
    "auth: oauth2, AUTH=none, pat = 'a.*b', SALT_ROUNDS=12, PATH=/usr/bin",
    "GET /settings?key=notification_email&code=404",
    "Run cargo login first, and requirepass is off by default.",
    "password: the name of the account",
    "password = Column(String(128))",
    "mkdir -p build && zip -r out.zip build",
    "first pass: tokenise; second_pass=true",
]


@pytest.mark.parametrize(("kind", "token"), TOKENS, ids=[kind for kind, _ in TOKENS])
def test_a_token_goes_and_its_surroundings_stay(kind, token):
    for text in SURROUNDINGS:
        assert redact(text.format(token)) == (text.format("[REDACTED]"), (kind,))


@pytest.mark.parametrize("text", ASSIGNMENTS)
def test_an_assigned_secret_goes_and_its_name_stays(text):
    for secret in (PASSWORD, "S3cr" + "et!pw#9", noise(40)):
        if "uthorization" not in text or "!" not in secret:
            assert redact(text.format(secret)).text == text.format("[REDACTED]")


@pytest.mark.parametrize(
    ("text", "secret"),
    [
        ("POSTGRES_PASSWORD={}", "sword" + "fish"),
        ("password: {}", "sword" + "fish"),
        ('password = "{}"', "correct horse " + "battery staple"),
        ("DB_PASSWORD={}", "correct.horse" + ".battery"),
        ("JWT_SECRET={}", "super" + "secret"),
        ("DB_PASSWORD={}", "Pa$$" + "w(rd&1"),
        ("DB_PASSWORD={}", "contra" + "señaПароль9"),
        ("DB_PASSWORD={}", "123" + "456"),
        ("STRIPE_KEY={}", noise(32)),
        ("API_KEY_SENDGRID={}", noise(32)),
        ("https://{}@example.com/a.git", noise(28)),
        ('{{"auth": "{}"}}', noise(30) + "=="),
        ("aws_secret_access_key = {}", noise(13) + "/" + noise(26)),
        ("amqp://app:{}@queue/prod", "p@ss/" + "w0rd!"),
        ("https://hooks.slack.com/" + "services/{}", f"T{noise(8)}/B{noise(8)}/{noise(24)}"),
        ("GITHUB_PAT={}", noise(40, HEX)),
        ("BASIC_AUTH={}", "a:b"),
        ("password: {}", "Summer(" + "2026)x"),
        ("    client-key-data: {}", noise(200) + "=="),
        ("https://maps.example.com/geocode?key={}&q=Oslo", noise(32)),
        ("requirepass {}", "sword" + "fish"),
        ("DB_PASSWORD={}\nDB_HOST=db", "correct horse " + "battery staple"),
        ("db:\n  password: {}\n  port: 1", "correct horse " + "battery staple"),
        ('JWT_SECRET="{}"', "correct horse " + "battery staple"),
        ("PGPASSWORD={} psql shop", "sword" + "fish"),
        ("the key is {}", "acme_" + "live_" + noise(32)),
        ("Cookie: theme=dark; sessionid={}; a=b", noise(32)),
    ],
)
def test_awkward_secrets_go_whole(text, secret):
    assert redact(text.format(secret)).text == text.format("[REDACTED]")


@pytest.mark.parametrize("text", INNOCENT)
def test_text_without_a_secret_is_unchanged(text):
    assert redact(text) == (text, ())


@pytest.mark.parametrize("label", ["RSA PRIVATE KEY", "OPENSSH PRIVATE KEY", "PRIVATE KEY", "PGP PRIVATE KEY BLOCK"])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\\n", "\n    ", " "])
@pytest.mark.parametrize("kept", [slice(None), slice(0, 3), slice(2, None)], ids=["whole", "no end", "no start"])
def test_a_private_key_goes_even_when_cut_short(label, newline, kept):
    body = textwrap.wrap(noise(64 * 4 + 10) + "==", 64)
    lines = [f"-----BEGIN {label}-----", *body, f"-----END {label}-----"][kept]
    result = redact(f"The key: {newline.join(lines)}\n\nKeep it safe.")
    assert result.kinds == ("private-key",)
    assert result.text == "The key: [REDACTED]\n\nKeep it safe."


FRAGMENTS = [token for _, token in TOKENS] + [text.format(PASSWORD) for text in ASSIGNMENTS] + INNOCENT
FRAGMENTS += [*" \n\"'=:@/\\", "password", "token", "://", "[REDACTED]", PASSWORD]


@settings(max_examples=300, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from(FRAGMENTS) | st.text(max_size=5), max_size=8).map("".join))
def test_redacting_twice_changes_nothing(text):
    once = redact(text)
    assert redact(once.text) == (once.text, ())
    assert bool(once.kinds) == (once.text != text)
