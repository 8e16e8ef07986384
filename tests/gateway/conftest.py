import pytest


@pytest.fixture
def api(gateway):
    """A call that must have the given status; it gives the reply's JSON."""
    http = gateway.http()

    async def call(route, body=None, status=200, **options):
        response = await http.request(*route.split(" "), json=body, **options)
        assert response.status_code == status, response.text
        return response.json()

    return call
