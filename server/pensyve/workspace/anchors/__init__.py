"""Ties memories to code, and tells from the working tree whether that code is still as it was. These calls block."""

from pensyve.workspace.anchors.lines import line_of, saved_place, symbols_at
from pensyve.workspace.anchors.working_tree import WorkingTree, capture, from_project, renew

__all__ = ["WorkingTree", "capture", "from_project", "line_of", "renew", "saved_place", "symbols_at"]
