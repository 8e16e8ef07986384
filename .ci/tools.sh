# Sourced by .ci/run: installs the programs that the full test suite drives, and puts them on PATH.
# Needs root on Debian, with pip, npm and micromamba. What is already there is kept.

codex_version=0.177.3
claude_version=2.1.358
gemini_version=0.72.0
opencode_version=1.19.5
copilot_version=1.0.102
# Not under root's home, since PostgreSQL runs as another user.
tools=/var/cache/pensyve-ci
hosts="$tools/hosts-$codex_version-$claude_version"
more_hosts="$tools/hosts-more-$gemini_version-$opencode_version-$copilot_version"
mkdir -p "$tools"
export PATH="$hosts/node_modules/.bin:$more_hosts/node_modules/.bin:$tools/uv/bin:$tools/postgres/bin:$tools/go/bin:$PATH:/usr/sbin"

if ! uv --version >/dev/null 2>&1; then
    python3 -m pip install --quiet --target "$tools/uv" uv
    hash -r
fi

if [ ! -e "$hosts/.installed" ]; then
    npm install --prefix "$hosts" "@openai/codex@$codex_version" "@anthropic-ai/claude-code@$claude_version"
    touch "$hosts/.installed"
fi

if [ ! -e "$more_hosts/.installed" ]; then
    npm install --prefix "$more_hosts" \
        "@google/gemini-cli@$gemini_version" "opencode-ai@$opencode_version" "@github/copilot@$copilot_version"
    touch "$more_hosts/.installed"
fi

# The checks of the module that OpenCode loads.
javascript="$tools/javascript-1"
if [ ! -e "$javascript/.installed" ]; then
    npm install --prefix "$javascript" --ignore-scripts \
        eslint@10.17.0 @eslint/js@10.0.1 typescript@7.1.2 @types/node@20.19.43 @opencode-ai/plugin@1.19.3
    touch "$javascript/.installed"
fi

if ! { command -v chromium && command -v pgbouncer && command -v ip && command -v pgrep; } >/dev/null; then
    apt-get update -qq
    DEBIAN_FRONTEND=noninteractive apt-get install -qq -y --no-install-recommends chromium pgbouncer iproute2 procps
fi

npm install --prefix clients/typescript --ignore-scripts --no-audit --no-fund
npm install --prefix clients/vscode --ignore-scripts --no-audit --no-fund

if [ ! -e "$tools/go/bin/golangci-lint" ]; then
    micromamba create --quiet -y -p "$tools/go" -c conda-forge go-nocgo=1.26 golangci-lint
fi

# Debian 12 has no pgvector.
if [ ! -e "$tools/postgres/share/extension/vector.control" ]; then
    micromamba create --quiet -y -p "$tools/postgres" -c conda-forge postgresql pgvector
fi

if [ ! -e "$tools/shells/bin/actionlint" ]; then
    micromamba create --quiet -y -p "$tools/shells" -c conda-forge powershell actionlint
fi

if [ ! -e "$tools/editor/bin/code-server" ]; then
    micromamba create --quiet -y -p "$tools/editor" -c conda-forge code-server=4.114
fi

# Last, so that the libraries' own programs there hide none of the system's.
export PATH="$PATH:$tools/shells/bin:$tools/editor/bin"
