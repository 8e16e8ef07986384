"""Sharing a project's approved memories through its repository. Nothing that arrives is believed unreviewed."""

from pensyve.transfer.sync.syncing import sync

__all__ = ["sync"]
