"""Transcripts in each format that the hosts have written, built step by step."""

import json
import uuid
from datetime import UTC, datetime, timedelta


class _Writer:
    def __init__(self, folder, cwd, session=None):
        self.session = session or str(uuid.uuid4())
        self.path, self.cwd = folder / f"{self.session}.jsonl", str(cwd)
        self.clock = datetime.now(UTC) - timedelta(hours=1)
        self.path.touch()
        self.begin()

    def begin(self):
        pass

    def now(self):
        self.clock += timedelta(milliseconds=250)
        return self.clock.isoformat(timespec="milliseconds").replace("+00:00", "Z")

    def write(self, record):
        with self.path.open("a", encoding="utf-8", newline="\n") as file:
            print(json.dumps(record, ensure_ascii=False), file=file)
        return self

    def exchange(self, prompt, answer):
        return self.prompt(prompt).answer(answer)


class Claude(_Writer):
    def record(self, kind, **fields):
        common = {"uuid": str(uuid.uuid4()), "sessionId": self.session, "cwd": self.cwd, "isSidechain": False}
        return self.write({"type": kind, "timestamp": self.now(), **common, **fields})

    def message(self, role, content, **fields):
        return self.record(role, message={"role": role, "content": content}, **fields)

    def prompt(self, text):
        return self.message("user", text)

    def answer(self, text):
        self.message("assistant", [{"type": "thinking", "thinking": "Weighing several hidden reasoning steps."}])
        return self.message("assistant", [{"type": "text", "text": text}])

    def context(self, text):
        return self.record("attachment", attachment={"type": "hook_additional_context", "content": [text]})

    def tool(self, name, arguments, result, failed=False):
        self.call_id = f"toolu_{uuid.uuid4().hex}"
        self.message("assistant", [{"type": "text", "text": "Narrating the upcoming tool call briefly."}])
        self.message("assistant", [{"type": "tool_use", "id": self.call_id, "name": name, "input": arguments}])
        block = {"type": "tool_result", "tool_use_id": self.call_id, "content": result, "is_error": failed}
        return self.message("user", [block])

    def run(self, command, output="", code=0):
        return self.tool("Bash", {"command": command}, f"Exit code {code}\n{output}" if code else output, bool(code))

    def edit(self, name, before, after):
        change = {"file_path": f"{self.cwd}/{name}", "old_string": before, "new_string": after}
        return self.tool("Edit", change, "The file has been updated.")


class BareCodex(_Writer):
    """The first format: a header, then the model's items with no envelope and no times."""

    def begin(self):
        self.write({"id": self.session, "timestamp": self.now(), "instructions": None})
        self.write({"record_type": "state"})
        self.message("user", f"<environment_context>\n  <cwd>{self.cwd}</cwd>\n</environment_context>")

    def item(self, **item):
        return self.write(item)

    def message(self, role, text):
        kind = "output_text" if role == "assistant" else "input_text"
        return self.item(type="message", role=role, content=[{"type": kind, "text": text}])

    def prompt(self, text):
        return self.message("user", text)

    def answer(self, text):
        self.item(type="reasoning", summary=[{"type": "summary_text", "text": "Weighing hidden reasoning steps."}])
        return self.message("assistant", text)

    def context(self, text):
        return self.message("developer", text)

    def call(self, name, arguments, output):
        self.call_id = f"call_{uuid.uuid4().hex}"
        self.message("assistant", "Narrating the upcoming tool call briefly.")
        self.item(type="function_call", name=name, arguments=json.dumps(arguments), call_id=self.call_id)
        return self.item(type="function_call_output", call_id=self.call_id, output=output)

    def run(self, command, output="", code=0):
        result = json.dumps({"output": output, "metadata": {"exit_code": code, "duration_seconds": 0.1}})
        return self.call("shell", {"command": ["bash", "-lc", command]}, result)

    def edit(self, name, before, after):
        patch = f"*** Begin Patch\n*** Update File: {name}\n@@\n-{before}\n+{after}\n*** End Patch"
        result = json.dumps({"output": "Success.", "metadata": {"exit_code": 0}})
        return self.call("shell", {"command": ["apply_patch", patch]}, result)


class EventCodex(BareCodex):
    """The second format: items in envelopes, and each message again as an event."""

    def begin(self):
        self.record("session_meta", id=self.session, cwd=self.cwd, source="cli")
        self.message(
            "user", f"# AGENTS.md instructions for {self.cwd}\n\n<INSTRUCTIONS>\nNever skip lint.\n</INSTRUCTIONS>"
        )
        self.message("user", f"<environment_context>\n  <cwd>{self.cwd}</cwd>\n</environment_context>")

    def record(self, kind, **payload):
        return self.write({"timestamp": self.now(), "type": kind, "payload": payload})

    def item(self, **item):
        return self.record("response_item", **item)

    def prompt(self, text):
        return super().prompt(text).record("event_msg", type="user_message", message=text)

    def answer(self, text):
        self.record("event_msg", type="agent_message", message=text)
        return super().answer(text)

    def run(self, command, output="", code=0):
        result = f"Chunk ID: 1f\nWall time: 0.1 seconds\nProcess exited with code {code}\nOutput:\n{output}"
        self.call("exec_command", {"cmd": command}, result)
        fields = {"command": ["/bin/zsh", "-lc", command], "aggregated_output": output, "exit_code": code}
        return self.record("event_msg", type="exec_command_end", call_id=self.call_id, **fields)


class Codex(EventCodex):
    """Today's format: `item_completed` events beside the model's items."""

    def completed(self, **item):
        return self.record("event_msg", type="item_completed", item=item)

    def prompt(self, text):
        return self.message("user", text).completed(type="UserMessage", content=[{"type": "text", "text": text}])

    def answer(self, text):
        self.completed(type="AgentMessage", content=[{"type": "Text", "text": text}]).message("assistant", text)
        return self.record("event_msg", type="task_complete", last_agent_message=text)

    def script(self, **item):
        self.call_id = f"exec-{uuid.uuid4()}"
        self.message("assistant", "Narrating the upcoming tool call briefly.")
        self.item(type="custom_tool_call", name="exec", call_id="call_1", input="text(await tools.x())")
        self.completed(id=self.call_id, **item)
        return self.item(type="custom_tool_call_output", call_id="call_1", output="Script completed")

    def run(self, command, output="", code=0):
        fields = {"command": ["/bin/bash", "-lc", command], "aggregated_output": output, "exit_code": code}
        return self.script(type="CommandExecution", **fields)

    def edit(self, name, before, after):
        change = {"type": "update", "unified_diff": f"@@ -1 +1 @@\n-{before}\n+{after}\n"}
        return self.script(type="FileChange", status="completed", changes={f"{self.cwd}/{name}": change})


FORMATS = [Claude, Codex, EventCodex, BareCodex]
