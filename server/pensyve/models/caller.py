"""Who is asking, and from where."""

from typing import Self, get_args

from pydantic import Field, model_validator

from pensyve.errors import InvalidInput, NotAllowed
from pensyve.models.base import Model
from pensyve.models.fields import DraftScope, Name, Role, Source, Time
from pensyve.models.identity import canonical

LOCAL_USER = "local"
"""The `user_id` of a store's only user. It holds no login name, so a home can move between machines."""

MOST_PARENTS = 8

_ROLES: tuple[Role, ...] = get_args(Role)


class Checkout(Model):
    """The marks by which a folder is known to be a project. The store maps them to the project's id."""

    name: Name
    folder: Name
    remote: Name | None = None
    """As release 1.0.0 spells it, which is how its stores know it."""
    real_host: Name | None = None
    """The host that the remote's SSH alias stands for."""
    roots: list[Name] = Field(default=[], max_length=8)
    parents: list["Checkout"] = Field(default=[], max_length=MOST_PARENTS)
    """What it is a part of, nearest first: a submodule's superprojects, or the folders above one outside git."""

    @property
    def repository(self) -> str | None:
        """The remote's mark, in the one spelling that all its addresses share."""
        return canonical(self.remote, self.real_host) if self.remote else None

    @property
    def marks(self) -> list[str]:
        """Strongest first."""
        return [mark for mark in dict.fromkeys((self.repository, self.remote, self.folder, *self.roots)) if mark]


class Keys(Model):
    """Scope keys. A memory is visible when each key that it has equals the caller's."""

    project: Name | None = None
    user_id: Name | None = None
    agent_id: Name | None = None
    run_id: Name | None = None

    @property
    def scope_keys(self) -> dict[str, str | None]:
        """These four alone, also of a caller, a memory or an episode."""
        return {name: getattr(self, name) for name in Keys.model_fields}


class Caller(Keys):
    """Set by the surface, never by a tool's arguments."""

    namespace: Name = "default"
    checkout: Checkout | None = None
    """Where `project` comes from when it is not given."""
    also_sees: tuple[str, ...] = Field(default=(), exclude=True)
    """Set by the memory: other projects, and folders by their marks, whose memories this request sees too."""
    all_projects: bool = False
    all_runs: bool = False
    """Also sees this user's own memories of any run, and of any agent unless `agent_id` names one."""
    private: bool = False
    """Whether a write that names no scope carries `user_id`: true when a program passed that key itself."""
    source: Source = "agent"
    role: Role = "admin"
    author: Name | None = None
    session: Name | None = None
    """The conversation, which has its own lazily opened episode."""
    idempotency_key: Name | None = None
    made_at: Time | None = None
    """When a write that waited for the gateway was made."""

    @model_validator(mode="after")
    def _runs_are_a_users(self) -> Self:
        if self.all_runs and not self.user_id:
            raise ValueError("all_runs reads one user's memories; pass user_id, or use a named key")
        return self

    @property
    def own_scope(self) -> DraftScope | None:
        """That of what is said in a conversation, which is its user's alone if there is one."""
        return "private" if self.user_id else None

    def keys_for(self, scope: DraftScope | None) -> Keys:
        """The keys that this caller's write takes."""
        if scope in ("user", "private") and not self.user_id:
            raise InvalidInput("a personal memory needs a user; pass user_id, or use a named key")
        personal = scope in ("user", "private") or (scope is None and self.private)
        return Keys(
            project=None if scope == "user" else self.project,
            user_id=self.user_id if personal else None,
            agent_id=self.agent_id,
            run_id=self.run_id,
        )

    def has(self, role: Role) -> bool:
        return _ROLES.index(self.role) >= _ROLES.index(role)

    def require(self, role: Role) -> None:
        if not self.has(role):
            raise NotAllowed(f"this needs a key with the {role} role, and this key's role is {self.role}")
