"""Turns texts into vectors, at an OpenAI-compatible endpoint. The local model is served as one too."""

import asyncio
import math
import re
from array import array
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from itertools import count

import httpx2
from django.conf import settings

from tools import secrets
from tools.base.definition import Definition
from tools.base.errors import Failure
from tools.base.phrases import t
from tools.base.values import dump, fingerprint, load, shorten
from tools.http import egress
from tools.keyring import Keyring
from tools.models import Variable
from workflows.engine.model_spec import ModelSpec
from workflows.llm import local
from workflows.llm.prompt import ModelFault
from workflows.llm.providers import errors
from workflows.llm.providers.attempt import endpoint_of
from workflows.llm.providers.protocols.adapter import Adapter, Endpoint
from workflows.models import KnowledgeBase, ModelVersion
from workflows.runtime.store import database

TEXTS_AT_ONCE = 32
TEXTS_AT_ONCE_LOCALLY = 4  # a search waits behind the request that the local model is working on
SHORTEST_CUT = 100  # characters
LONGEST_WAIT = 60
RETRIES = {"retry": 2, "back off": 6, "back off once": 1}  # by the error's remedy

LOCAL = ModelSpec(name="local", local=True)

_TOO_LARGE = re.compile(r"too (large|long)|less than \d+ tokens", re.IGNORECASE)
_texts_at_once: dict[str, int] = {}  # by space, for endpoints that have refused more


class Embedder(Definition):
    model: ModelSpec
    space: str
    since: int = 0  # the base's revision when it began to serve searches


def has_local_model() -> bool:
    return settings.LOCAL_EMBEDDINGS and local.is_installed()


def chosen_for(base: KnowledgeBase) -> Embedder | None:
    """The embedder that the base's settings ask for, or None if it is searched by keywords alone."""
    if base.keywords_only:
        return None
    stored = ModelVersion.latest([base.embedding_model]).get(base.embedding_model) if base.embedding_model else None
    model = ModelSpec.model_validate(stored.spec) if stored else LOCAL
    model = model.with_env(Variable.values_of(model.variable_names))
    if model.local and not has_local_model():
        return None
    identity = local.EMBEDDING.revision if model.local else [model.base_url.rstrip("/"), model.model]
    return Embedder(model=model, space=fingerprint(identity, base.reindexings)[:16])


async def embed(embedder: Embedder, texts: Sequence[str], *, patiently: bool) -> list[bytes]:
    """A vector for each text, as signed bytes. With `patiently`, passing faults are waited out. Raises Failure."""
    vectors: list[bytes] = []
    usual = TEXTS_AT_ONCE_LOCALLY if embedder.model.local else TEXTS_AT_ONCE
    at_once, characters = _texts_at_once.get(embedder.space, usual), None
    async with _endpoint(embedder.model) as (endpoint, keyring):
        while batch := [text[:characters] for text in texts[len(vectors) : len(vectors) + at_once]]:
            try:
                vectors += await _ask_until_answered(endpoint, batch, embedder.model.timeout, patiently)
                characters = None
            except ModelFault as fault:
                message, remedy = fault.record["message"], fault.record["remedy"]
                is_too_long = remedy == "shorten" or _TOO_LARGE.search(message)
                # Endpoints word their limit on a request's texts in many ways, so any plain refusal may be that.
                if len(batch) > 1 and (is_too_long or remedy in ("guess", "adapt")):
                    at_once = len(batch) // 2
                elif is_too_long and len(batch[0]) > SHORTEST_CUT:
                    characters = len(batch[0]) * 2 // 3
                else:
                    cause = shorten(keyring.redact(message), 500)
                    raise Failure(t("The embedding model failed: {cause}", cause=cause)) from None
            else:
                if at_once < usual and len(batch) > 1:
                    _texts_at_once[embedder.space] = at_once
    return vectors


@asynccontextmanager
async def _endpoint(model: ModelSpec) -> AsyncIterator[tuple[Endpoint, Keyring]]:
    if not model.local:
        keyring = await database.run(secrets.keyring, model.secret_names) if model.secret_names else Keyring()
        yield endpoint_of(model, keyring), keyring
    elif has_local_model():
        async with local.embedding_endpoint() as endpoint:
            yield endpoint, Keyring()
    else:
        raise Failure(t("The local embedding model is not installed on this worker, or is switched off."))


async def _ask_until_answered(endpoint: Endpoint, texts: list[str], seconds: float, patiently: bool) -> list[bytes]:
    for retries in count():
        try:
            return await _ask(endpoint, texts, seconds)
        except ModelFault as fault:
            may_pass = patiently and not _TOO_LARGE.search(fault.record["message"])
            if not may_pass or retries >= RETRIES.get(fault.record["remedy"], 0):
                raise
            await asyncio.sleep(min(fault.record["wait"] or 2**retries / 2, LONGEST_WAIT))
    raise AssertionError


async def _ask(endpoint: Endpoint, texts: list[str], seconds: float) -> list[bytes]:
    url, body = f"{endpoint.base_url.rstrip('/')}/embeddings", {"model": endpoint.model, "input": texts}
    headers = {"Content-Type": "application/json", **Adapter.headers(endpoint.api_key)}
    try:
        async with (
            asyncio.timeout(seconds),
            egress.client().stream("POST", url, content=dump(body).encode(), headers=headers) as response,
        ):
            answer = await egress.read_text(response)
    except TimeoutError:
        raise ModelFault(t("it sent nothing for {waited:g} seconds.", waited=seconds), "none") from None
    except httpx2.HTTPError as error:
        raise ModelFault(egress.describe(error)) from None
    if not response.is_success:
        raise errors.classify(response.status_code, answer, {}, (), response.headers)
    return await egress.without_blocking(_vectors_in, answer, len(texts))


def _vectors_in(answer: str, expected: int) -> list[bytes]:
    try:
        entries = sorted(load(answer)["data"], key=lambda each: each.get("index") or 0)
        vectors = [_as_bytes(each["embedding"]) for each in entries]
    except (ArithmeticError, AttributeError, LookupError, RecursionError, TypeError, ValueError):
        vectors = []
    if len(vectors) != expected or len(set(map(len, vectors))) != 1:
        raise ModelFault(t("its answer is not a vector for each text. Check that it is an embedding model."), "none")
    return vectors


def _as_bytes(values: list[float]) -> bytes:
    """Only a vector's direction matters, so it is stretched until its largest value fills a byte."""
    largest = max(map(math.fabs, values)) or 1
    return array("b", [round(127 * float(value) / largest) for value in values]).tobytes()
