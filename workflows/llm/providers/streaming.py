"""Sends an adapter's request, and feeds it the reply's events within the model's deadlines.

OpenAI's SDK makes the request. Its stream accumulator is not used: it merges or drops calls that real servers send,
and takes a stream that was cut off for a whole one.
"""

import asyncio
from collections.abc import AsyncIterator
from contextlib import aclosing

import httpx2

from tools.base.errors import Failure
from tools.base.phrases import t
from tools.base.values import Json, NotJson, clean_text, dump, load
from tools.http import egress
from workflows.engine.contract import Exchange
from workflows.engine.model_spec import ModelSpec
from workflows.llm.prompt import ModelFault, Reply
from workflows.llm.providers import errors
from workflows.llm.providers.pace import Pace
from workflows.llm.providers.protocols.adapter import Adapter

MAX_STREAM = 50 * 2**20
SECONDS_FOR_USAGE = 3  # how long to wait for the token counts, which may come after the reply's end
DEADLINE_SLACK = 0.02  # seconds; moving the deadline for each event of a burst would cost more than reading it
DONE = "[DONE]"


async def stream(adapter: Adapter, model: ModelSpec, exchange: Exchange) -> Reply:
    """Sends the request and returns the whole reply. Raises ModelFault."""
    from openai import APIConnectionError, APIStatusError  # noqa: PLC0415  (only workers pay for these slow imports)

    from workflows.llm.providers import sdk  # noqa: PLC0415

    body = exchange.request = adapter.request()
    # The SDK's own encoder would round a long decimal.
    sent = dump(adapter.request_with_images() if adapter.prompt.images else body).encode()
    endpoint, headers = adapter.endpoint, adapter.headers(adapter.endpoint.api_key)
    assembler, raw, size = adapter.assembler, [], 0
    clock, first_wait = asyncio.get_running_loop().time, model.first_token_timeout or model.timeout
    whole, quiet = asyncio.timeout(model.total_timeout), asyncio.timeout(first_wait)
    try:
        async with whole, quiet, aclosing(await sdk.post(endpoint.base_url, adapter.path, headers, sent)) as response:
            with Pace(lambda: assembler.text.has_begun and not assembler.ended) as pace:
                response.extensions["rest"] = pace.rest
                async for data in _events(response):
                    raw.append(data := _without_images(data, adapter))
                    if (size := size + len(data)) > MAX_STREAM:
                        raise ModelFault(t("its reply ran past {limit} MB.", limit=MAX_STREAM // 2**20), "none")
                    before = assembler.progress, assembler.ended
                    _take(adapter, data, body)
                    if before != (assembler.progress, assembler.ended):
                        deadline = clock() + (SECONDS_FOR_USAGE if assembler.ended else model.timeout)
                        if not deadline <= (quiet.when() or 0) <= deadline + DEADLINE_SLACK:
                            quiet.reschedule(deadline + DEADLINE_SLACK)
    except APIStatusError as error:
        raw.append(_without_images(error.response.text, adapter)[:100_000])
        raise errors.classify(error.status_code, raw[-1], body, adapter.learnt, error.response.headers) from None
    except TimeoutError:
        if whole.expired():
            raise ModelFault(
                t("its reply took more than {seconds:g} seconds.", seconds=model.total_timeout), "none"
            ) from None
        if not assembler.ended:
            waited = model.timeout if assembler.progress else first_wait
            raise ModelFault(t("it sent nothing for {waited:g} seconds.", waited=waited)) from None
    except (APIConnectionError, httpx2.HTTPError, Failure) as error:
        if not assembler.ended:
            raise ModelFault(_describe(error)) from None
    finally:
        exchange.raw = clean_text("\n".join(raw))
    return adapter.reply()


def _without_images(answer: str, adapter: Adapter) -> str:
    """Some servers repeat the request in an error, which the trace stores."""
    for file_id, url in adapter.prompt.images.items():
        if len(answer) > len(url) / 2:
            answer = answer.replace(url.partition(",")[2], f"({file_id})")
    return answer


async def _events(response: httpx2.Response) -> AsyncIterator[str]:
    """Yields each event's data. It also handles proxies that send one whole message, or the wrong Content-Type."""
    if "event-stream" in response.headers.get("Content-Type", ""):
        response.encoding = "utf-8"  # as the standard says, whatever the server claims
        async for event in httpx2.EventSource(response, egress.MAX_RESPONSE):
            if data := event.data.strip():
                yield data
        return
    text = (await egress.read_text(response)).strip()
    if text.startswith(("data:", "event:", ":")):
        streamed = httpx2.Response(
            200, headers={"Content-Type": "text/event-stream"}, text=f"{text}\n\n", request=response.request
        )
        async for data in _events(streamed):
            yield data
    elif text:
        yield text.removesuffix(f"data: {DONE}")
        yield DONE


def _take(adapter: Adapter, data: str, body: dict[str, Json]) -> None:
    if data == DONE:
        adapter.assembler.ended = True
        return
    try:
        event = load(data)
    except (ValueError, RecursionError):
        raise ModelFault(t("it sent something that is not a reply: {data}", data=data)) from None
    if errors.error_in(event):
        raise errors.classify(None, data, body, adapter.learnt, {})
    try:
        adapter.take(event)
    except (AttributeError, LookupError, TypeError, NotJson):
        raise ModelFault(t("its reply does not follow the {title} format.", title=adapter.title)) from None


def _describe(error: Exception) -> str:
    if isinstance(error, Failure | httpx2.SSEError):
        return str(error)
    return egress.describe(error if isinstance(error, httpx2.HTTPError) else error.__cause__ or error)
