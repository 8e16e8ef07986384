"""Notes at a file in the real hosts, in a run of one prompt that says nothing of them."""

import json

CODE = "def drain(queue):\n    while queue:\n        queue.pop()\n"
LESSON = "Do not simplify this loop: a clear() drops the items that arrive meanwhile."
PATCH = "*** Begin Patch\n*** Update File: jobs.py\n@@\n-    while queue:\n+    if queue:\n*** End Patch"


def test_a_lesson_follows_the_read_of_its_file_and_an_edit_of_its_code_is_pointed_out(host):
    file = host.machine.project / "jobs.py"
    file.write_text(CODE, encoding="utf-8")
    host.machine.pensyve("remember", "jobs", LESSON, "--files", "jobs.py::drain")
    if host.name == "codex":
        read, edit = host.shell("sed -n 1,20p jobs.py"), {"js": f"text(await tools.apply_patch({json.dumps(PATCH)}))"}
        flags = host.SHELL_FLAGS
    else:
        read = {"tool": "Read", "args": {"file_path": str(file)}}
        edit = {"tool": "Edit", "args": {"file_path": str(file), "old_string": "while", "new_string": "if"}}
        flags = ("--allowedTools", "Read,Edit")

    turn = host.ask("go on", [read, read, edit], flags=flags)

    assert [json.dumps(request).count(LESSON) for request in turn.requests] == [0, 1, 1, 2]
    assert turn.saw("This edit changed the code", request=3)
    assert "if queue" in file.read_text(encoding="utf-8")
