"""What every request and reply has in common."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import cache
from types import GenericAlias
from typing import Any, ClassVar, Generic, Self, TypeVar, cast, get_args

from pydantic import BaseModel, ConfigDict, TypeAdapter, ValidationError

from pensyve.errors import InvalidInput
from pensyve.models import metadata
from pensyve.models.fields import Role

R = TypeVar("R")
M = TypeVar("M", bound="Model")


class Model(BaseModel):
    """A value. It ignores unknown fields, so that an older client can read a newer gateway's reply."""

    # A hook's cold start uses few of the models, so each is built when first used.
    model_config = ConfigDict(frozen=True, defer_build=True)

    prose: ClassVar[tuple[str, ...]] = ()
    """The fields that hold users' text, directly, as metadata or in a list of models. They are redacted."""
    promised: ClassVar[tuple[str, ...]] = ()
    """The fields that are given as null when they do not apply, since the contract names them."""

    @classmethod
    def parse(cls, data: Mapping[str, Any]) -> Self:
        """Validate outside input, with an error of one line."""
        try:
            return cls.model_validate(data)
        except ValidationError as error:
            raise InvalidInput(describe(error.errors())) from None

    def but(self, **changes: Any) -> Self:
        """A copy with some fields changed, which are not validated again."""
        return self.model_copy(update=changes)

    def cleaned(self, clean: Callable[[str], str]) -> Self:
        """A copy with `clean` applied to all its prose."""

        def visit(value: object) -> object:
            if isinstance(value, list):
                return [visit(item) for item in value]
            if isinstance(value, dict):
                return metadata.cleaned(value, clean)
            if isinstance(value, Model):
                return value.cleaned(clean)
            return clean(value) if isinstance(value, str) else value

        return self.but(**{name: visit(value) for name in self.prose if (value := getattr(self, name))})

    def public(self) -> dict[str, Any]:
        """The JSON object that tools and `--json` give: what does not apply is left out."""
        given = self.model_dump(mode="json", exclude_none=True)
        return given | {name: None for name in self.promised if name not in given}


class Request(Model, Generic[R]):
    """One operation's arguments; `R` is its reply. An unknown argument is an error."""

    model_config = ConfigDict(extra="forbid")

    needs: ClassVar[Role] = "write"
    """The least role that may ask for it."""
    on_replicas: ClassVar[bool] = False
    """For recall and what the hooks read: it is brief and changes nothing, so it can start again if a replica fails."""
    slow: ClassVar[bool] = False
    """It may read the whole namespace or embed a batch, so a gateway is given minutes to answer."""
    paged: ClassVar[bool] = False
    """An import or an export is many of these, and waits for a gateway's rate limit rather than fail halfway."""
    own_project_only: ClassVar[bool] = False
    """For a read that fills or empties the repository's own files, where a parent's memories have no place."""
    names_code: ClassVar[bool] = False
    """Whether it may name files or symbols, which the client finds in the working tree before it is sent."""
    released_as: ClassVar[str | None] = None
    """For a class that was renamed, the name that released plugins still send."""

    def __class_getitem__(cls, reply: Any) -> Any:
        """No field has the reply's type, so the model that pydantic would make for each would only slow the start."""
        return GenericAlias(cls, reply)

    @classmethod
    def wire_name(cls) -> str:
        """Its name in the gateway's internal routes and in queued writes."""
        return cls.released_as or cls.__name__


class Done(Model):
    """The reply of an operation that has nothing to tell."""


def describe(errors: Iterable[Mapping[str, Any]]) -> str:
    """Pydantic's findings as one line, without echoing whole values."""
    findings = []
    for error in list(errors)[:5]:
        place = ".".join(str(part)[:60] for part in error["loc"])
        if error["type"] == "extra_forbidden":
            findings.append(f"unknown argument {place!r}; remove it or check its spelling")
        elif error["type"] == "missing":
            findings.append(f"{place} is missing; it is required")
        elif error["type"] == "value_error":
            findings.append(f"{place} {error['msg'].removeprefix('Value error, ')}".strip())
        else:
            findings.append(f"{place}: {error['msg'][0].lower()}{error['msg'][1:]}".removeprefix(": "))
    return ". ".join(findings)


def reply_type(request: type[Request[Any]]) -> Any:
    bases = (base for each in request.__mro__ for base in vars(each).get("__orig_bases__", ()))
    return next(get_args(base)[0] for base in bases if isinstance(base, GenericAlias))


@cache
def reply_adapter(request: type[Request[R]]) -> TypeAdapter[R]:
    """What reads and writes the JSON of this request's reply."""
    return TypeAdapter(reply_type(request))


def nested(value: object, kind: type[M]) -> Iterator[M]:
    """Every model of one kind in a reply, however deep."""
    if isinstance(value, kind):
        yield value
    if isinstance(value, Model | list):
        for part in value if isinstance(value, list) else vars(value).values():
            if isinstance(part, Model | list):
                yield from nested(part, kind)


def replaced(value: R, kind: type[M], change: Callable[[M], M]) -> R:
    """A reply with `change` applied to every model of one kind in it."""
    if isinstance(value, list):
        return cast(R, [replaced(item, kind, change) for item in value])
    if not isinstance(value, Model):
        return value
    parts = {name: replaced(part, kind, change) for name, part in vars(value).items() if isinstance(part, Model | list)}
    whole = value.but(**parts) if parts else value
    return cast(R, change(whole) if isinstance(whole, kind) else whole)
