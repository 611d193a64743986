"""Sends one checked call. The timeout, redaction, output check and result template wrap every kind here."""

import asyncio
import logging
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache
from traceback import format_tb
from typing import TYPE_CHECKING

from tools import users
from tools.arguments import in_words, visible
from tools.base import languages
from tools.base.errors import ErrorCode, Failure, Unavailable
from tools.base.languages import Notify, Text
from tools.base.parts import FilePart, files_in
from tools.base.phrases import Template, edited, plain, t, translated
from tools.base.values import Json, as_text, shorten
from tools.connections import opening
from tools.connections.service import NotConnected
from tools.contract import OCCASIONAL_NAMES, ToolCall, ToolResult, ToolSpec
from tools.files import Content
from tools.keyring import Keyring
from tools.masking import Mask, TooSlow
from tools.schema import schemas
from tools.services import Services
from tools.templating import templates

if TYPE_CHECKING:
    from tools.connections.client import Connection

logger = logging.getLogger(__name__)

MAX_ERROR = 2000
MAX_LABEL = 200
UNAVAILABLE = "The tool is not available: it could not be reached, or is not fully set up."
_QUERYING, _RUNNING = Template("Querying: {tool}…"), Template("Running: {tool}…")


def scope_for(
    arguments: dict[str, Json], user: dict[str, Json], now: str, facts: Json = None, names: Json = None
) -> dict[str, Json]:
    """What a tool's templates see. A tool with no facts may have an argument of that name, which then stands there.

    `names` has those of OCCASIONAL_NAMES that the tool reads. An argument likewise stands in for any other.
    """
    given = arguments if isinstance(arguments, dict) else {}
    scope = {
        "args": arguments,
        "user": users.without_blanks(user),
        "now": now,
        "facts": facts or given.get("facts") or {},
    }
    return scope | {name: given.get(name, {}) for name in OCCASIONAL_NAMES} | (names or {})


def label(tool: ToolSpec, scope: dict[str, Json]) -> str:
    """The text of the status card, in the user's language."""
    language = languages.of_user(scope["user"])
    return _words(tool.label, scope, language) or _usual_label(tool.name, tool.effect, language)


@lru_cache(maxsize=1024)
def _usual_label(name: str, effect: str, language: str) -> str:
    return translated((_QUERYING if effect == "read" else _RUNNING)(tool=in_words(name)), language)


def title(tool: ToolSpec, scope: dict[str, Json], language: str | None = None) -> str:
    """The action in plain words, for whoever is asked to approve it. That is the user, unless a language is given."""
    return _words(tool.title, scope, language or languages.of_user(scope["user"])) or in_words(tool.name)


def _words(template: Text | None, scope: dict[str, Json], language: str) -> str:
    with suppress(Failure):
        return visible(templates.render_text(languages.pick(template, language), scope)[:MAX_LABEL])
    return ""


async def send(
    tool: ToolSpec,
    scope: dict[str, Json],
    idempotency_key: str,
    keyring: Keyring,
    services: Services,
    wire: dict[str, str] | None = None,
    notify: Notify = lambda _: None,
) -> ToolResult:
    """Sends the call, and returns its result masked and with secrets removed. What is put in `wire` is neither.

    The keyring is loaded beforehand, so that nothing waits between recording a write and sending it.
    """
    call = ToolCall(
        dict(scope), tool.effect, idempotency_key, tool.timeout, services, keyring.derived.add, wire=wire, notify=notify
    )
    call.file_ids = tool.files_among(scope["args"])
    try:
        if tool.destinations:
            call.scope["secrets"] = keyring.reveal_for(tool.destinations)
        if tool.implementation.oauth_service:
            call.connection = await connection_of(tool, keyring, services)
        async with asyncio.timeout(None if tool.implementation.keeps_own_time else tool.timeout):
            value = await tool.implementation.call(call)
        if isinstance(value, Content):  # outside the timeout, as reading a long document is not the tool's time
            value = await _kept(value, call, keyring)
        elif isinstance(value, dict) and isinstance(value.get("file"), Content):
            value |= {"file": await _kept(value["file"], call, keyring)}
        value = await keyring.redacted(value)
    except TimeoutError:
        return _failed(
            call, t("The tool timed out after {timeout:g} seconds.", timeout=tool.timeout), ErrorCode.TIMED_OUT
        )
    except Failure as failure:
        result = _failed(
            call, shorten(await _masked_text(keyring.redact(str(failure)), services.mask), MAX_ERROR), failure.code
        )
        if not result.error:
            return result
        shown = UNAVAILABLE if isinstance(failure, Unavailable) else None
        challenge = failure.challenge if isinstance(failure, NotConnected) else None
        return replace(result, shown=shown, retry_after=failure.retry_after, challenge=keyring.redact(challenge))
    except Exception as error:  # noqa: BLE001  (how far the call got still decides what its outcome is)
        # Only the exception's type and traceback are logged, because its message could quote a secret.
        logger.error(
            "The tool %s met %s:\n%s", tool.name, type(error).__name__, "".join(format_tb(error.__traceback__))
        )
        return _failed(call, t("The call met an unexpected {type}.", type=type(error).__name__), ErrorCode.INTERNAL)
    result = await finished(tool, value, scope, services.mask)
    if call.parts and result.error is None:
        result = replace(result, parts=call.parts)
    if call.remark and result.error is None and result.shown is None:
        remark = await _masked_text(keyring.redact(call.remark), services.mask)
        return replace(result, shown=f"{remark}\n\n{await asyncio.to_thread(as_text, result.value)}")
    return result


async def connection_of(tool: ToolSpec, keyring: Keyring, services: Services) -> "Connection":
    """The connection of a tool that has a service. Its tokens are blanked like the keyring's secrets."""
    service = tool.implementation.oauth_service
    assert service
    records = await services.oauth_records(service)
    return await opening.connection(service, records, keyring.reveal_for(tool.destinations), keyring.derived.add)


async def _kept(content: Content, call: ToolCall, keyring: Keyring) -> Json:
    """Stores a response as a file of the conversation, and returns its description, with a document's text."""
    if await asyncio.to_thread(keyring.is_in, content.data):
        raise Failure(t("The response is a file that holds a secret, so it was not kept."))
    part = await call.services.files.keep(replace(content, name=keyring.redact(content.name)))
    call.parts.append(part)
    return await call.services.files.with_text(part)


async def _masked_text(text: str, mask: Mask) -> str:
    try:
        masked = await asyncio.to_thread(edited, text, mask) if mask else text
    except TooSlow as reason:
        return str(reason)
    # A custom pattern may depend on the words around a value, and so miss it in a translation.
    return plain(masked) if mask.patterns and masked != text else masked


async def finished(tool: ToolSpec, value: Json, scope: dict[str, Json], mask: Mask) -> ToolResult:
    """Masks the value first, as a broken output_schema quotes it and a result template copies from it."""
    try:
        value = await mask.in_a_thread(value)
    except TooSlow as reason:
        return ToolResult(error=str(reason)) if tool.effect == "read" else _done_despite(str(reason))
    try:
        schema = tool.output_schema
        if schema and (broken := await schemas.without_blocking(schemas.violations, schema, value, mask.hides)):
            raise Failure(t("The result does not fit the tool's output_schema: {broken}.", broken=broken))
        return ToolResult(value, shown=_picked(tool, value, scope))
    except Failure as failure:
        return ToolResult(error=str(failure)) if tool.effect == "read" else _done_despite(str(failure), value)


def told_if_shown(tool: ToolSpec, result: ToolResult) -> ToolResult:
    """If the end user is shown the result, as with a chart, the model is told so and need not read it again."""
    is_shown = result.error is None and tool.implementation.for_the_user(result.value)
    return replace(result, shown=result.shown or "The user has been shown it.") if is_shown else result


def downloads_in(tool: ToolSpec, result: ToolResult) -> list[FilePart]:
    """The files that the end user may download. They stand on the tool's card, so hiding that withholds them."""
    return [] if tool.hide_card else files_in(result.parts)


def _picked(tool: ToolSpec, value: Json, scope: dict[str, Json]) -> str | None:
    if tool.result is None:
        return tool.implementation.for_the_model(value)
    return as_text(templates.render(tool.result, scope | {"result": value}, optional=["args", "result"]))


def _failed(call: ToolCall, reason: str, code: ErrorCode) -> ToolResult:
    if call.effect != "read" and call.progress == "accepted":
        return _done_despite(reason)
    return ToolResult(error=reason, in_doubt=call.effect != "read" and call.progress == "sent", code=code)


def _done_despite(reason: str, value: Json = None) -> ToolResult:
    """An action that took place is never reported as an error, or the model would try it again."""
    return ToolResult(value, shown=as_text({"done": True, "note": f"The action was carried out. {reason}"}))
