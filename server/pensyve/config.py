"""Settings: from the environment, then `config.toml` in the Pensyve home."""

from __future__ import annotations

import ipaddress
import json
import os
import re
import shlex
import tomllib
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, SecretStr, ValidationError, field_validator

from pensyve.errors import InvalidInput
from pensyve.files import NotText, encoding_of, printable
from pensyve.models.base import describe
from pensyve.models.fields import Name
from pensyve.text.quoting import powershell_quoted

Inject = Literal["on", "quiet", "off"]
ExtractorKind = Literal["off", "endpoint", "host"]


def default_home() -> Path:
    return Path.home() / ".pensyve"


def find_home(*, gateway: bool = False) -> Path:
    """A relative PENSYVE_PATH counts from the user's home, as in the plugin's launcher, which has a copy of this."""
    if not (given := os.environ.get("PENSYVE_PATH")):
        return default_home() / "gateway" if gateway else default_home()
    if os.path.isabs(given):  # noqa: PTH117
        return Path(given)
    return released_home() or Path.home() / Path(given).expanduser()


def released_home() -> Path | None:
    """Release 1.0.0's commands counted from the working directory, and a home that they made there must still open."""
    path = Path(os.environ.get("PENSYVE_PATH") or default_home()).expanduser()
    if path.is_absolute() or not any((path / name).is_file() for name in ("memory.db", "config.toml")):
        return None
    return None if path.resolve() == (Path.home() / path).resolve() else path.absolute()


def config_text(home: Path) -> str:
    """The file as Windows editors and PowerShell save it, too."""
    try:
        raw = (home / "config.toml").read_bytes()
    except (FileNotFoundError, NotADirectoryError):
        return ""
    return raw.decode(encoding_of(raw)).removeprefix("\ufeff")


def read_config(home: Path) -> dict[str, Any]:
    """The file's settings by field name. `PENSYVE_URL` may stand there for `url`."""
    try:
        table = tomllib.loads(config_text(home))
    except (OSError, ValueError, NotText) as error:
        raise InvalidInput(f"cannot read {home / 'config.toml'}: {error}; mend that file or move it away") from None
    return {setting_name(key): value for key, value in table.items()}


def setting_name(key: str) -> str:
    return key.lower().replace("-", "_").removeprefix("pensyve_")


def is_loopback(host: str | None) -> bool:
    try:
        return host == "localhost" or ipaddress.ip_address(host or "").is_loopback
    except ValueError:
        return False


class ProjectSettings(BaseModel):
    """What was set for a project in one folder. Its marks find it again after a move, or from another clone."""

    model_config = ConfigDict(defer_build=True)

    capture: bool | None = None
    inject: Inject | None = None
    marks: list[str] = []


class Settings(BaseModel):
    # Unknown keys pass, since two hosts on different versions read one file.
    model_config = ConfigDict(defer_build=True, extra="ignore", frozen=True)

    path: Path
    namespace: Name = "default"
    project: Name | None = None
    url: str | None = None
    api_key: SecretStr | None = None
    database_url: SecretStr | None = None
    replica_urls: SecretStr | None = None
    extractor: ExtractorKind | None = None
    extractor_daily_calls: int = Field(20, ge=0)
    extractor_context: int | None = Field(None, ge=2048)
    extractor_host: str | None = None
    extractor_url: str = "http://localhost:8888/v1"
    extractor_model: str | None = None
    extractor_key: SecretStr | None = None
    model: str = "Xenova/all-MiniLM-L6-v2"
    capture: bool | None = None
    inject: Inject = "on"
    redact: bool = True
    projects: dict[str, ProjectSettings] = {}

    @classmethod
    def load(cls, home: Path | None = None, **overrides: Any) -> Self:
        """`overrides` that are not None come before the environment."""
        home = (home or find_home()).expanduser().absolute()
        given = {name: value for name, value in overrides.items() if value is not None}
        try:
            return cls(**{**read_config(home), **cls._from_environment(), **given, "path": home})
        except ValidationError as error:
            raise InvalidInput(
                f"bad setting: {describe(error.errors())}; check the PENSYVE_ variables and {home / 'config.toml'}"
            ) from None

    @classmethod
    def _from_environment(cls) -> dict[str, str]:
        """A name may be in any case, and an empty variable is not set."""
        given = {name.lower(): value for name, value in os.environ.items() if value}
        names = {field.validation_alias or f"pensyve_{name}": name for name, field in cls.model_fields.items()}
        return {names[variable]: value for variable, value in given.items() if variable in names}

    @field_validator("projects", mode="before")
    @classmethod
    def _from_json(cls, projects: object) -> object:
        return json.loads(projects) if isinstance(projects, str) else projects

    @field_validator("url", "extractor_url")
    @classmethod
    def _is_http(cls, url: str | None) -> str | None:
        if url and not url.startswith(("http://", "https://")):
            raise ValueError("must start with http:// or https://")
        return url.rstrip("/") if url else url

    @property
    def captures(self) -> bool:
        """By default, transcripts stay off other people's machines."""
        return not (self.url or self.database_url) if self.capture is None else self.capture

    @property
    def extraction(self) -> ExtractorKind:
        return self.extractor or ("endpoint" if self.extractor_model else "off")

    @property
    def extractor_tokens(self) -> int:
        """Ollama gives a model 4,096 tokens by default, and silently drops what does not fit."""
        return self.extractor_context or (32_768 if self.extraction == "host" else 4096)

    @property
    def command(self) -> str:
        """How to run the CLI, for messages: plugin users have only the one in the home."""
        installed = self.path / "bin" / ("pensyve.cmd" if os.name == "nt" else "pensyve")
        if not installed.exists():
            return "pensyve"
        path = printable(installed)
        if os.name != "nt":
            return shlex.quote(path)
        # Every shell there runs a bare path. For one that needs quotes, this is PowerShell's way.
        return path if re.fullmatch(r"[\w:\\.-]+", path) else f"& {powershell_quoted(path)}"


class GatewaySettings(Settings):
    """Apart from the rest, so that another program's `PORT` cannot trouble a hook."""

    port: int = Field(3000, ge=0, le=65535, validation_alias="port")
    host: str = "127.0.0.1"
    api_keys: SecretStr | None = None
    rate_limit: int = Field(300, ge=0)
    allowed_origins: str | None = None

    @field_validator("allowed_origins")
    @classmethod
    def _as_browsers_send_them(cls, listed: str | None) -> str | None:
        origins = [origin.rstrip("/") for origin in (listed or "").lower().replace(",", " ").split()]
        for origin in origins:
            if not re.fullmatch(r"[a-z][a-z0-9+.-]*://[a-z0-9._:\[\]-]+", origin):
                raise ValueError(
                    f"has {origin[:60]!r}; name each origin whole and with no path, as https://example.com"
                )
        return ",".join(re.sub(r"^(http:.*):80$|^(https:.*):443$", r"\1\2", origin) for origin in origins) or None

    @property
    def origins(self) -> list[str]:
        return self.allowed_origins.split(",") if self.allowed_origins else []
