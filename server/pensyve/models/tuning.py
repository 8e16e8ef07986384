"""Overrides for one recall. Unlike the rest of the contract, these are free to change."""

from __future__ import annotations

from typing import Literal

from pydantic import ConfigDict, Field

from pensyve.models.base import Model


class Tuning(Model):
    model_config = ConfigDict(extra="forbid")

    mode: Literal["hybrid", "vector", "lexical", "graph"] = "hybrid"
    rrf_k: int = Field(60, ge=1, le=1000)
    candidate_limit: int = Field(40, ge=1, le=1000)
    threshold: float = Field(0, ge=0, le=1)
