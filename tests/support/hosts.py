"""The real hosts, run with a scratch home, a dummy key and loopback only."""

import json
import subprocess
from dataclasses import dataclass
from pathlib import Path

import tomlkit

from tests.support.network import Network
from tests.support.programs import need
from tests.support.scripted_model import ScriptedModel


class Machine:
    """One user's computer: a home that the hosts share, and a git project to work in."""

    def __init__(self, folder: Path, network: Network, programs: Path):
        self.network = network
        self.home, self.project, temporary = folder / "home", folder / "project", folder / "tmp"
        self.pensyve_home = self.home / ".pensyve"
        for path in (self.home / ".codex", self.home / ".claude", self.project, temporary):
            path.mkdir(parents=True)
        self.env = {
            "PATH": f"{programs}:/usr/bin:/bin",
            "HOME": str(self.home),
            "TMPDIR": str(temporary),
            "CODEX_HOME": str(self.home / ".codex"),
            "OPENAI_API_KEY": "dummy",
            "CLAUDE_CONFIG_DIR": str(self.home / ".claude"),
            "ANTHROPIC_API_KEY": "dummy",
            # With nobody to answer, each `claude plugin` command would retry for 17 seconds.
            "ANTHROPIC_BASE_URL": network.serve_until_closed(ScriptedModel().handler),
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
        }
        self._programs = folder / "programs"
        self.run("git", "init", "-q")
        self.codex, self.claude = Codex(self), Claude(self)

    def add(self, kind):
        """Put one more host on the PATH. Each is slow to start, so a machine has only those that its test needs."""
        if not self._programs.exists():
            self._programs.mkdir()
            self.env["PATH"] = f"{self._programs}:{self.env['PATH']}"
        (self._programs / kind.name).symlink_to(Path(need(kind.name)).resolve())
        self.env |= kind.VARIABLES
        return kind(self)

    def run(self, *argv, check=True, stdin="", variables=None):
        command = self.network.command(argv, self.env | (variables or {}))
        done = subprocess.run(
            command, cwd=self.project, input=stdin, capture_output=True, encoding="utf-8", timeout=300, check=False
        )
        assert not (check and done.returncode), f"{argv} failed:\n{done.stdout}{done.stderr}"
        return done

    def start(self, *argv):
        """Start a program to talk to over its standard input and output."""
        command = self.network.command(argv, self.env)
        return subprocess.Popen(
            command, cwd=self.project, stdin=subprocess.PIPE, stdout=subprocess.PIPE, encoding="utf-8"
        )

    def pensyve(self, *args):
        """Run the command that the plugin installed, and return its `--json` output."""
        return json.loads(self.run(self.pensyve_home / "bin/pensyve", *args, "--json").stdout)

    def use_wheels(self, wheels: Path, cache: Path):
        """Let uv install with no network."""
        settings = self.home / ".config/uv/uv.toml"
        settings.parent.mkdir(parents=True, exist_ok=True)
        offline = {"no-index": True, "find-links": [str(wheels)], "cache-dir": str(cache)}
        settings.write_text(tomlkit.dumps(offline), encoding="utf-8")


@dataclass
class Turn:
    """One headless conversation: what the host printed, and what the model was sent."""

    output: str
    requests: list[dict]

    def saw(self, text, request=-1):
        return json.dumps(text)[1:-1] in json.dumps(self.requests[request])

    def tool_results(self):
        """Each tool result as the model received it, oldest first, as text."""
        last = self.requests[-1]
        if "input" in last:
            results = [item["output"] for item in last["input"] if item.get("type", "").endswith("_call_output")]
        else:
            blocks = [block for message in last["messages"] for block in message["content"] if isinstance(block, dict)]
            results = [block["content"] for block in blocks if block["type"] == "tool_result"]
        return [r if isinstance(r, str) else "\n".join(part.get("text", "") for part in r) for r in results]


class _Host:
    name: str

    def __init__(self, machine: Machine):
        self.machine = machine
        self.config = machine.home / f".{self.name}"

    def ask(self, prompt, script=(), flags=(), model=None):
        """Start a conversation in the project, in which the model follows `script`."""
        model = model or ScriptedModel(script)
        with self.machine.network.serve(model.handler) as url:
            done = self._converse(url, prompt, flags)
        return Turn(done.stdout + done.stderr, model.requests)


class Codex(_Host):
    name = "codex"

    def __init__(self, machine):
        super().__init__(machine)
        # With analytics on, every offline run lingers for five seconds.
        self.configure({"analytics": {"enabled": False}})

    @staticmethod
    def call(tool, **arguments):
        """A script step that calls one of Pensyve's tools."""
        return {"js": f"text(await tools.mcp__pensyve__{tool}({json.dumps(arguments)}))"}

    @staticmethod
    def shell(command):
        """A script step that runs a shell command. Ask with `flags=host.SHELL_FLAGS`."""
        return {"js": f"text(await tools.exec_command({json.dumps({'cmd': command})}))"}

    @staticmethod
    def delegate(task):
        """The script of a conversation that gives `task` to a subagent and waits for it."""
        spawn = {"task_name": "helper", "message": task, "fork_turns": "none"}

        def wait_or_answer(body):
            # The two agents' requests race for the steps.
            is_parent = any(item.get("name") == "spawn_agent" and "call_id" in item for item in body["input"])
            return {"tool": "wait_agent", "namespace": "collaboration"} if is_parent else {"text": "done"}

        return [{"tool": "spawn_agent", "namespace": "collaboration", "args": spawn}, wait_or_answer]

    SHELL_FLAGS = ("--sandbox", "danger-full-access")

    def install(self, source):
        self.machine.run("codex", "plugin", "marketplace", "add", source)
        self.machine.run("codex", "plugin", "add", "pensyve@pensyve-codex")
        self.approve_hooks()

    def hooks(self):
        return self._request("hooks/list", {"cwds": [str(self.machine.project)]})["data"][0]["hooks"]

    def approve_hooks(self):
        """Record what approving the hooks in `/hooks` records."""
        state = {hook["key"]: {"trusted_hash": hook["currentHash"]} for hook in self.hooks()}
        edit = {"keyPath": "hooks.state", "mergeStrategy": "upsert", "value": state}
        self._request("config/batchWrite", {"edits": [edit]})

    def transcripts(self):
        return sorted(self.config.glob("sessions/**/*.jsonl"))

    def _request(self, method, params):
        hello = {"id": 1, "method": "initialize", "params": {"clientInfo": {"name": "tests", "version": "0"}}}
        with self.machine.start("codex", "app-server") as server:
            for message in (hello, {"method": "initialized"}, {"id": 2, "method": method, "params": params}):
                print(json.dumps(message), file=server.stdin, flush=True)
            return next(reply for reply in map(json.loads, server.stdout) if reply.get("id") == 2)["result"]

    def use_model(self, url):
        provider = {"name": "scripted", "base_url": f"{url}/v1", "env_key": "OPENAI_API_KEY", "wire_api": "responses"}
        provider |= {"request_max_retries": 0, "stream_max_retries": 0}
        self.configure({"model_provider": "scripted", "model_providers": {"scripted": provider}})

    def _converse(self, url, prompt, flags):
        self.use_model(url)
        return self.machine.run("codex", "exec", "--json", *flags, prompt)

    def configure(self, settings):
        path = self.config / "config.toml"
        present = tomlkit.loads(path.read_text(encoding="utf-8")).unwrap() if path.exists() else {}
        path.write_text(tomlkit.dumps(present | settings), encoding="utf-8")


class Claude(_Host):
    name = "claude"

    @staticmethod
    def call(tool, **arguments):
        """A script step that calls one of Pensyve's tools."""
        return {"tool": f"mcp__plugin_pensyve_pensyve__{tool}", "args": arguments}

    @staticmethod
    def shell(command):
        """A script step that runs a shell command. Ask with `flags=host.SHELL_FLAGS`."""
        return {"tool": "Bash", "args": {"command": command}}

    @staticmethod
    def delegate(task):
        """The script of a conversation that gives `task` to a subagent and waits for it."""
        arguments = {"description": "Help", "prompt": task, "subagent_type": "general-purpose"}
        return [{"tool": "Agent", "args": arguments | {"run_in_background": False}}]

    SHELL_FLAGS = ("--allowedTools", "Bash")

    def install(self, source):
        self.machine.run("claude", "plugin", "marketplace", "add", source)
        self.machine.run("claude", "plugin", "install", "pensyve@pensyve-claude")

    def transcripts(self):
        return sorted(self.config.glob("projects/**/*.jsonl"))

    def _converse(self, url, prompt, flags):
        output = ["--output-format", "stream-json", "--verbose", "--include-hook-events"]
        return self.machine.run("claude", "-p", prompt, *output, *flags, variables={"ANTHROPIC_BASE_URL": url})


class Gemini(_Host):
    name = "gemini"
    VARIABLES = {"GEMINI_API_KEY": "dummy", "GEMINI_CLI_TRUST_WORKSPACE": "true", "GEMINI_CLI_NO_RELAUNCH": "true"}
    SHELL_FLAGS = ("--yolo",)

    def __init__(self, machine):
        super().__init__(machine)
        settings = {
            "security": {"auth": {"selectedType": "gemini-api-key"}},
            "privacy": {"usageStatisticsEnabled": False},
            "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
        }
        self.config.mkdir()
        (self.config / "settings.json").write_text(json.dumps(settings), encoding="utf-8")

    @staticmethod
    def call(tool, **arguments):
        return {"tool": f"mcp_pensyve_{tool}", "args": arguments}

    @staticmethod
    def shell(command):
        return {"tool": "run_shell_command", "args": {"command": command}}

    @staticmethod
    def read(path):
        return {"tool": "read_file", "args": {"file_path": str(path)}}

    @staticmethod
    def edit(path, old, new):
        change = {"instruction": "Edit it.", "old_string": old, "new_string": new}
        return {"tool": "replace", "args": {"file_path": str(path), **change}}

    def _converse(self, url, prompt, flags):
        argv = ["gemini", "-m", "gemini-2.5-flash", "-p", prompt, *flags]
        return self.machine.run(*argv, variables={"GOOGLE_GEMINI_BASE_URL": url})


class OpenCode(_Host):
    name = "opencode"
    VARIABLES = {"npm_config_offline": "true"} | {
        f"OPENCODE_DISABLE_{name}": "1" for name in ("MODELS_FETCH", "AUTOUPDATE", "DEFAULT_PLUGINS", "LSP_DOWNLOAD")
    }
    SHELL_FLAGS = ()

    @staticmethod
    def call(tool, **arguments):
        return {"tool": f"pensyve_{tool}", "args": arguments}

    @staticmethod
    def shell(command):
        return {"tool": "bash", "args": {"command": command, "description": "Run it"}}

    @staticmethod
    def read(path):
        return {"tool": "read", "args": {"filePath": str(path)}}

    @staticmethod
    def edit(path, old, new):
        return {"tool": "edit", "args": {"filePath": str(path), "oldString": old, "newString": new}}

    @staticmethod
    def model_variables(url):
        options = {"baseURL": f"{url}/v1", "apiKey": "dummy"}
        provider = {"npm": "@ai-sdk/openai-compatible", "options": options, "models": {"m": {}}}
        # A snapshot of the project at each step would take much of a test's time.
        settings = {"model": "scripted/m", "provider": {"scripted": provider}, "snapshot": False}
        return {"OPENCODE_CONFIG_CONTENT": json.dumps(settings)}

    def _converse(self, url, prompt, flags):
        return self.machine.run("opencode", "run", *flags, stdin=prompt, variables=self.model_variables(url))


class Copilot(_Host):
    name = "copilot"
    VARIABLES = {"COPILOT_OFFLINE": "true", "COPILOT_PROVIDER_API_KEY": "dummy", "COPILOT_MODEL": "gpt-4.1"}
    SHELL_FLAGS = ("--allow-tool", "shell")

    @staticmethod
    def call(tool, **arguments):
        return {"tool": f"pensyve-{tool}", "args": arguments}

    @staticmethod
    def shell(command):
        return {"tool": "bash", "args": {"command": command, "description": "Run it"}}

    @staticmethod
    def read(path):
        return {"tool": "view", "args": {"path": str(path)}}

    @staticmethod
    def edit(path, old, new):
        return {"tool": "edit", "args": {"path": str(path), "old_str": old, "new_str": new}}

    def _converse(self, url, prompt, flags):
        argv = ["copilot", "-p", prompt, *flags]
        return self.machine.run(*argv, variables={"COPILOT_PROVIDER_BASE_URL": f"{url}/v1"})
