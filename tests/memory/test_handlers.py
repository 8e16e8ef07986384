import importlib
import pkgutil

from pensyve import models
from pensyve.memory.handlers import HANDLERS
from pensyve.memory.local import QUICK_HANDLERS
from pensyve.models.base import Request


def concrete(kind):
    for child in kind.__subclasses__():
        if not child.__parameters__ and "[" not in child.__name__ and child.__module__.startswith(models.__name__):
            yield child
        yield from concrete(child)


def test_every_request_has_a_handler():
    for module in pkgutil.iter_modules(models.__path__):
        importlib.import_module(f"{models.__name__}.{module.name}")
    assert set(concrete(Request)) == set(HANDLERS)


def test_the_quick_handlers_are_those_of_the_table():
    quick = {name: pkgutil.resolve_name(f"pensyve.memory.operations.{at}") for name, at in QUICK_HANDLERS.items()}
    assert quick == {kind.wire_name(): handler for kind, handler in HANDLERS.items() if kind.wire_name() in quick}
