"""Overrides for one recall. Unlike the rest of the contract, these are free to change."""

from typing import Literal

from pydantic import ConfigDict, Field

from pensyve.models.base import Model


class Tuning(Model):
    model_config = ConfigDict(extra="forbid")

    mode: Literal["hybrid", "vector", "lexical", "graph"] = "hybrid"
    """Which arms offer candidates. `lexical` also ranks without the model."""
    vector_weight: float = Field(1, ge=0, le=100)
    lexical_weight: float = Field(1, ge=0, le=100)
    graph_weight: float = Field(0, ge=0, le=100)
    rrf_k: int = Field(60, ge=1, le=1000)
    candidate_limit: int | None = Field(None, ge=1, le=1000)
    """How many of the fused candidates are ranked, before their neighbours are added. Unset, it follows the limit."""
    threshold: float = Field(0, ge=0, le=1)
    """The lowest score that is returned."""

    def weight(self, arm: str) -> float:
        if self.mode != "hybrid":
            return float(arm == self.mode)
        return {"vector": self.vector_weight, "lexical": self.lexical_weight, "graph": self.graph_weight}[arm]
