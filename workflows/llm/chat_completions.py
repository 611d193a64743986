"""Streams one reply from an OpenAI-compatible endpoint.

The SDK makes the request. Its stream accumulator is not used: it merges or drops calls that real servers send, and
takes a stream that was cut off for a whole one.
"""

import asyncio
import json
from collections.abc import AsyncIterator, Callable, Collection
from functools import lru_cache
from typing import TYPE_CHECKING

import httpx2

from tools import egress
from tools.errors import Failure
from tools.values import Json, clean_text
from workflows.engine.contract import Exchange
from workflows.llm import chat_request, refusals
from workflows.llm.assembly import Assembler
from workflows.llm.chat_request import Endpoint
from workflows.llm.prompt import ModelFault, Prompt, Reply

if TYPE_CHECKING:
    from openai import AsyncOpenAI

MAX_SECONDS = 900
MAX_STREAM = 50 * 2**20
DONE = "[DONE]"


@lru_cache(maxsize=256)
def _sdk(base_url: str, http: httpx2.AsyncClient) -> "AsyncOpenAI":
    from openai import AsyncOpenAI  # noqa: PLC0415  (only workers pay for this slow import)

    return AsyncOpenAI(base_url=base_url, api_key="per request", http_client=http, max_retries=0)


async def stream(
    endpoint: Endpoint,
    prompt: Prompt,
    omit: Collection[str],
    silence: float,
    on_text: Callable[[str], None],
    exchange: Exchange,
) -> Reply:
    """Raises ModelFault. `silence` is how long the model may send nothing; keep-alive comments count as nothing."""
    from openai import APIConnectionError, APIStatusError, omit as no_header  # noqa: I001, PLC0415

    body = exchange.request = chat_request.build(endpoint, prompt, omit)
    if not (endpoint.api_key.isascii() and endpoint.api_key.isprintable()):
        raise ModelFault("its API key holds a character that a header cannot carry.", "none")
    assembler, raw, size = Assembler(prompt.tools, on_text), [], 0
    clock = asyncio.get_running_loop().time
    request = _sdk(endpoint.base_url, egress.client()).chat.completions.with_streaming_response.create(
        model=endpoint.model,
        messages=[],
        stream=True,
        extra_body=body,  # skips the SDK's slow walk over the messages
        extra_headers={"Authorization": f"Bearer {endpoint.api_key}" if endpoint.api_key else no_header},
    )
    try:
        async with asyncio.timeout(MAX_SECONDS), asyncio.timeout(silence) as quiet, request as response:
            async for data in _events(response.http_response):
                quiet.reschedule(clock() + (1 if data == DONE else silence))
                raw.append(data)
                if (size := size + len(data)) > MAX_STREAM:
                    raise ModelFault(f"its reply ran past {MAX_STREAM // 2**20} MB.", "none")
                if data == DONE:
                    assembler.ended = True
                else:
                    assembler.add(_chunk(data, body))
    except APIStatusError as error:
        raw.append(error.response.text[:100_000])
        raise refusals.classify(error.status_code, raw[-1], body, error.response.headers) from None
    except (APIConnectionError, httpx2.HTTPError, TimeoutError, Failure) as error:
        if not assembler.ended:
            raise ModelFault(_describe(error, silence)) from None
    finally:
        exchange.raw = clean_text("\n".join(raw))
    return assembler.reply(endpoint.source)


async def _events(response: httpx2.Response) -> AsyncIterator[str]:
    if "json" in response.headers.get("Content-Type", ""):  # some proxies answer with one whole message
        yield await egress.read_text(response)
        yield DONE
        return
    async for event in httpx2.EventSource(response, egress.MAX_RESPONSE):
        if data := event.data.strip():
            yield data


def _chunk(data: str, body: dict[str, Json]) -> dict[str, Json]:
    try:
        chunk = json.loads(data)
    except (ValueError, RecursionError):
        chunk = None
    if not isinstance(chunk, dict):
        raise ModelFault(f"it sent something that is not a reply: {data}")
    if chunk.get("error"):
        raise refusals.classify(None, data, body, {})
    return chunk


def _describe(error: Exception, silence: float) -> str:
    if isinstance(error, TimeoutError):
        return f"it sent nothing for {silence:g} seconds, or took over {MAX_SECONDS} in all."
    if isinstance(error, Failure | httpx2.SSEError):
        return str(error)
    return egress.describe(error if isinstance(error, httpx2.HTTPError) else error.__cause__ or error)
