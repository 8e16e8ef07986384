"""The page over plain HTTP, for what needs no browser."""

import re

import httpx


class Site(httpx.AsyncClient):
    def __init__(self, address, token=None):
        super().__init__(base_url=address, follow_redirects=True, trust_env=False, verify=False)
        self.address, self.link = address, f"{address}/?token={token}"

    async def open(self):
        self.base_url = (await self.get(self.link)).raise_for_status().url
        return self

    async def submit(self, on, action, /, headers=None, **fields):
        """Send a form with the token that the page `on` holds."""
        token = re.search(r'name="token" value="(\w+)"', (await self.get(on)).text)[1]
        return await self.post(action, data={"token": token, **fields}, headers=headers)
