"""One chat completion, at an OpenAI-compatible endpoint."""

from __future__ import annotations

import json
from functools import partial
from urllib.parse import urlsplit

import anyio
import httpx

from pensyve.config import Settings, is_loopback
from pensyve.errors import InvalidInput
from pensyve.extraction.question import INSTRUCTIONS
from pensyve.extraction.reading import Ask, ExtractorFailed

TIMEOUT_SECONDS = 120.0

_LARGEST_REPLY = 2**20
_REMEDIES = {
    401: "check PENSYVE_EXTRACTOR_KEY",
    403: "check PENSYVE_EXTRACTOR_KEY",
    404: "check PENSYVE_EXTRACTOR_URL and PENSYVE_EXTRACTOR_MODEL",
    429: "its rate limit or quota is used up",
}


def asker(settings: Settings) -> Ask:
    if not settings.extractor_model:
        raise InvalidInput("the extractor is `endpoint`, but no model is named; set PENSYVE_EXTRACTOR_MODEL")
    return partial(_complete, settings)


async def _complete(settings: Settings, question: str) -> str:
    """The model's answer; empty if the reply has none. Only the parameters that every such server takes are sent."""
    url, key = f"{settings.extractor_url.removesuffix('/chat/completions')}/chat/completions", settings.extractor_key
    headers = {"Authorization": f"Bearer {key.get_secret_value().strip()}"} if key else {}
    messages = [{"role": "system", "content": INSTRUCTIONS}, {"role": "user", "content": question}]
    body = b""
    try:
        # A proxy that is set for the internet cannot reach this machine's own ports.
        is_local = is_loopback(urlsplit(url).hostname)
        with anyio.fail_after(TIMEOUT_SECONDS):
            async with (
                httpx.AsyncClient(timeout=None, trust_env=not is_local, headers=headers) as http,
                http.stream("POST", url, json={"model": settings.extractor_model, "messages": messages}) as response,
            ):
                _check(response)
                async for chunk in response.aiter_bytes():
                    if len(body := body + chunk) > _LARGEST_REPLY:
                        return ""
    except TimeoutError:
        raise ExtractorFailed(
            f"the extractor timed out after {TIMEOUT_SECONDS:g} seconds; try a faster model"
        ) from None
    except (httpx.HTTPError, httpx.InvalidURL, ValueError) as error:
        raise ExtractorFailed(
            f"the extractor cannot be reached ({type(error).__name__}); start it, or check PENSYVE_EXTRACTOR_URL"
        ) from None
    return _answer(body)


def _check(response: httpx.Response) -> None:
    if not response.is_success:
        remedy, wait = _REMEDIES.get(response.status_code, "see its log"), response.headers.get("Retry-After", "")
        raise ExtractorFailed(
            f"the extractor answered HTTP {response.status_code}; {remedy}", int(wait[:5]) if wait.isdecimal() else 0
        )


def _answer(body: bytes) -> str:
    try:
        content = json.loads(body)["choices"][0]["message"]["content"]
        return content if isinstance(content, str) else "".join(part.get("text", "") for part in content)
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        return ""
