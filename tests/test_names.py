"""One meaning for each class name, and the names that travel."""

import ast
from collections import defaultdict
from pathlib import Path

import pensyve
from pensyve.models.browsing import GetCallerInfo
from pensyve.models.export import RestoreExport
from pensyve.models.transfer import PreviewImport


def test_no_two_public_classes_share_a_name():
    homes = defaultdict(list)
    for file in Path(pensyve.__file__).parent.rglob("*.py"):
        for node in ast.parse(file.read_text(encoding="utf-8")).body:
            if isinstance(node, ast.ClassDef) and not node.name.startswith("_"):
                homes[node.name].append(str(file))
    assert {name: files for name, files in homes.items() if len(files) > 1} == {}


def test_a_renamed_request_keeps_its_wire_name():
    assert GetCallerInfo.wire_name() == "Whereabouts"
    assert PreviewImport.wire_name() == "Screen"
    assert RestoreExport.wire_name() == "Load"
