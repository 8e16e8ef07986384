"""What ties a memory to code."""

from pydantic import BaseModel, ConfigDict, Field

MOST_ANCHORS = 50


class Anchor(BaseModel):
    """A file, or a symbol in it, as it was when a memory was stated. It holds hashes and no source text."""

    model_config = ConfigDict(frozen=True)

    path: str = Field(min_length=1, max_length=1024, description="From the project's root, with forward slashes")
    symbol: str | None = Field(default=None, max_length=512, description="A dotted name, such as `Session.close`")
    fingerprint: str = Field(max_length=128, description="A hash of the code, without its comments and layout")
    checksum: str | None = Field(default=None, max_length=128, description="A hash of the whole file's bytes")
    commit: str | None = Field(
        default=None, pattern=r"^[0-9a-f]{40,64}$", description="HEAD at the time, from which renames are followed"
    )

    def __str__(self) -> str:
        return f"{self.path}::{self.symbol}" if self.symbol else self.path
