import pytest

from tests.workspace.places import Places


@pytest.fixture
def places(local):
    return Places(local)


@pytest.fixture
def everywhere(memory):
    """On both databases, and through a gateway."""
    return Places(memory)
