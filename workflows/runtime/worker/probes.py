"""The worker calls: one call to a tool or a model, outside any run. Nothing here is journalled."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Collection
from importlib import import_module
from uuid import uuid4

from django.utils import timezone

from tools import calling, facts, secrets, users
from tools.base.errors import Failure
from tools.base.languages import Text
from tools.base.phrases import t
from tools.base.values import Json, NotJson, clean, shorten
from tools.connections import opening
from tools.contract import MAX_RESULT_FOR_MODEL, ToolResult, ToolSpec, env_for
from tools.keyring import Keyring
from tools.masking import Mask
from tools.mcp.address import ServerAddress
from tools.services import Services
from tools.templating import templates
from workflows.engine.contract import AskingContext, Exchange
from workflows.engine.history import Message
from workflows.engine.model_spec import ModelSpec
from workflows.engine.plan import stored_tool
from workflows.engine.steps import StepKind
from workflows.knowledge import search
from workflows.llm.asking import Asker
from workflows.llm.prompt import Prompt
from workflows.llm.providers.listing import model_names
from workflows.runtime.replay.approvals import SWITCHED_OFF, is_switched_off
from workflows.runtime.replay.services import WorkerServices
from workflows.runtime.store import database, marks
from workflows.runtime.store.connections import Holder
from workflows.runtime.worker.worker_calls import worker_call

ASK_SECONDS = 300
LIST_SECONDS = 20
DISCOVER_SECONDS = 60


class ProbeServices(WorkerServices):
    """A secret that was just typed, or was never used, may go to these origins this once. No binding is changed."""

    def __init__(self, unsaved: dict[str, str], *origins: str | None) -> None:
        super().__init__()
        self._unsaved, self._origins = unsaved, [origin for origin in origins if origin]

    async def keyring(self, names: Collection[str], origins: Collection[str] = ()) -> Keyring:
        keyring = await database.run(secrets.keyring, names, self._origins)
        keyring.values |= self._unsaved
        unbound = [name for name in keyring.values if name in self._unsaved or not keyring.origins[name]]
        keyring.origins |= dict.fromkeys(unbound, self._origins)
        keyring.unreadable -= self._unsaved.keys()
        return keyring


def _holder_in(order: Json) -> Holder | None:
    return Holder(**order["holder"]) if order["holder"] else None


@worker_call
async def call_tool(order: Json) -> Json:
    tool = ToolSpec.model_validate(order["tool"]).with_env(order["env"])
    wire, began = dict[str, str](), time.monotonic()
    services = ProbeServices(order["secrets"], *tool.origins)
    services.holder = _holder_in(order)
    keyring = await services.keyring(tool.secret_names)
    scope = calling.scope_for(
        order["arguments"],
        order["user"],
        users.local_time(timezone.now(), order["user"]).isoformat(),
        names=env_for([tool]),
    )
    # A write that is tried is really made, so it leaves a mark as any other does.
    call_id, needs_marks = uuid4(), tool.once_per and tool.effect != "read"
    if needs_marks:
        await database.run(marks.take_alone, marks.claim_of(tool, order["arguments"], call_id))
    result = await calling.send(tool, scope, str(call_id), keyring, services, wire)
    if needs_marks and not result.in_doubt:
        await database.patiently(marks.settle, call_id, "", took_effect=result.error is None)
    return {
        **{name: shorten(keyring.redact(text), MAX_RESULT_FOR_MODEL) for name, text in wire.items()},
        "error": result.error,
        "in_doubt": result.in_doubt,
        "for_model": calling.told_if_shown(tool, result).for_model(),
        "seconds": time.monotonic() - began,
    }


@worker_call
async def read_facts(order: Json) -> Json:
    async def send(reader: ToolSpec, scope: dict[str, Json]) -> ToolResult:
        if await is_switched_off(reader):
            return ToolResult(error=SWITCHED_OFF)
        services = ProbeServices({}, *reader.origins)
        services.mask, services.holder = Mask.from_written(order["mask"]), _holder_in(order)
        return await calling.send(reader, scope, str(uuid4()), await services.keyring(reader.secret_names), services)

    readers = {each["name"]: stored_tool(each).with_env(order["env"]) for each in order["readers"]}
    return await facts.read(stored_tool(order["tool"]), readers, order["scope"], send)


@worker_call
async def list_models(order: Json) -> Json:
    model = ModelSpec.model_validate(order["model"])
    keyring = await ProbeServices(order["secrets"], model.origin).keyring(model.secret_names)
    try:
        async with asyncio.timeout(LIST_SECONDS):
            return await model_names(model, keyring)
    except TimeoutError:
        raise Failure(t("The server sent no list in {seconds} seconds.", seconds=LIST_SECONDS)) from None


@worker_call
async def list_mcp_tools(order: Json) -> Json:
    address = ServerAddress.model_validate(order["address"])
    names = templates.fields_used(address.templates(), "secrets")
    destinations = {name: {str(address.origin()), *address.further_origins(name)} for name in names}
    services = ProbeServices(order["secrets"], *{address.origin()}.union(*destinations.values()))
    services.holder, keyring = _holder_in(order), await services.keyring(names)
    revealed, connection = keyring.reveal_for(destinations), None
    if service := address.oauth_service:
        connection = await opening.connection(
            service, await services.oauth_records(service), revealed, keyring.derived.add
        )
    client = await asyncio.to_thread(import_module, "tools.mcp.client")
    try:
        async with asyncio.timeout(DISCOVER_SECONDS):
            listing = await client.list_tools(
                address, {"secrets": revealed, "args": {}, "user": {}}, services, connection
            )
        return await asyncio.to_thread(lambda: keyring.redact(clean(listing)))
    except TimeoutError:
        raise Failure(t("The server sent no list in {seconds} seconds.", seconds=DISCOVER_SECONDS)) from None
    except NotJson as error:
        raise Failure(t("The list cannot be used: {error}.", error=error)) from None
    except Failure as failure:
        raise Failure(shorten(keyring.redact(str(failure)), calling.MAX_ERROR)) from None


@worker_call
async def ask_model(order: Json) -> Json:
    """One reply, with the retries that a run would make. The calls in it are only reported."""
    model, began = ModelSpec.model_validate(order["model"]), time.monotonic()
    tools = {name: ToolSpec.model_validate(tool) for name, tool in order["prompt"]["tools"].items()}
    context = _Unrecorded(ProbeServices(order["secrets"], None if model.local else model.origin))
    try:
        async with asyncio.timeout(ASK_SECONDS):
            answer = await Asker(context, [model]).ask("", Prompt(**order["prompt"] | {"tools": tools}))
    except TimeoutError:
        raise Failure(t("The model gave no whole reply in {seconds} seconds.", seconds=ASK_SECONDS)) from None
    return {**answer.reply, "seconds": time.monotonic() - began}


@worker_call
async def search_knowledge(order: Json) -> Json:
    try:
        return await search.search(order["base"], order["query"], order["limit"], order["user"])
    except search.NoSuchBase:
        return None


class _Unrecorded(AskingContext):
    node_id = ""

    def __init__(self, services: Services) -> None:
        self.services = services

    async def step(
        self, key: str, kind: StepKind, work: Callable[[], Awaitable[Json]], request: Json | Exchange = None
    ) -> Json:
        return await work()

    def stream(self, key: str, more: str) -> None:
        pass

    def say(self, key: str, text: str) -> None:
        pass

    def notify(self, text: Text, progress: float | None = None) -> None:
        pass

    def remember(self, message: Message) -> None:
        pass
