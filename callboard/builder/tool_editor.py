"""The tool editor, and new names for tools and models. A name may hold a slash, so it never travels in the path."""

from dataclasses import dataclass
from typing import Any

from pydantic import Field, ValidationError

from callboard.builder.routing import Request, route
from tools import advice, arguments, default_guards, secrets
from tools.base.definition import Definition, Name
from tools.base.errors import NotFound, explain
from tools.base.phrases import t
from tools.base.values import clean_text, dump
from tools.contract import ToolSpec
from tools.importing import curl
from tools.importing.curl import Pasted
from tools.models import ToolVersion
from workflows.actions import library, naming, trying
from workflows.actions.inbox import Labelled
from workflows.actions.library import Use
from workflows.actions.permissions import Permission
from workflows.actions.typed_secrets import When
from workflows.llm.providers.protocols.chat import as_seen


@route("GET", "/tools/uses", Permission.VIEW_WORKFLOWS)
def list_tool_uses(request: Request) -> dict[str, list[Use]]:
    return library.uses(request.auth.principal, "tools")


@dataclass
class StoredTool:
    tool: dict[str, Any]
    version: int


@route("GET", "/tool", Permission.MANAGE_TOOLS)
def read_tool(request: Request, name: str) -> StoredTool:
    if not (row := ToolVersion.latest([clean_text(name)]).get(name)):
        raise NotFound(t("There is nothing called {name}.", name=clean_text(name)))
    return StoredTool(row.spec, row.version)


class TypedTool(Definition):
    tool: dict[str, Any]
    secrets: dict[str, str] = {}  # from a pasted command, and not stored yet


class ToolEdit(TypedTool):
    version: int


@route("PUT", "/tool", Permission.MANAGE_TOOLS)
def save_tool(request: Request, body: ToolEdit, live: When | None = None) -> StoredTool:
    return read_tool(request, library.save_tool(request.auth.principal, body.tool, body.secrets, body.version, live))


@route("DELETE", "/tool", Permission.MANAGE_TOOLS)
def delete_tool(request: Request, name: str) -> None:
    library.delete(request.auth.principal, "tools", clean_text(name))


class NewName(Definition):
    name: Name
    to: Name


@route("POST", "/tool/name", Permission.MANAGE_TOOLS)
def rename_tool(request: Request, body: NewName) -> None:
    naming.rename_tool(request.auth.principal, body.name, body.to)


@route("POST", "/tool/copy", Permission.MANAGE_TOOLS)
def duplicate_tool(request: Request, body: NewName) -> None:
    naming.duplicate_tool(request.auth.principal, body.name, body.to)


@route("POST", "/model/name", Permission.MANAGE_TOOLS)
def rename_model(request: Request, body: NewName) -> None:
    naming.rename_model(request.auth.principal, body.name, body.to)


@route("POST", "/model/copy", Permission.MANAGE_TOOLS)
def duplicate_model(request: Request, body: NewName) -> None:
    naming.duplicate_model(request.auth.principal, body.name, body.to)


@dataclass
class ToolReview:
    problems: list[str]
    advice: list[str]
    unset_secrets: list[str]
    seen_by_model: Any
    tokens: int
    parameters: Any = None  # the tool's own parameters, or its kind's if it declares none


@route("POST", "/tool/review", Permission.MANAGE_TOOLS)
def review_tool(request: Request, body: TypedTool) -> ToolReview:
    others = [row.spec for name, row in ToolVersion.latest().items() if name != body.tool.get("name")]
    tips = list(advice.on_wording(body.tool, others))
    try:
        tool = ToolSpec.model_validate(body.tool)
    except ValidationError as error:
        return ToolReview(explain(error), tips, [], None, 0)
    tips += advice.on_behaviour(tool)
    seen = as_seen(tool)
    return ToolReview(
        [], tips, secrets.unset(tool.secret_names), seen, advice.estimated_tokens(dump(seen)), tool.parameters
    )


@dataclass
class Guardable:
    paths: list[str]  # of the arguments that a guard can name
    taken_from: dict[str, str]  # what a new write starts with


@route("POST", "/tool/guards", Permission.MANAGE_TOOLS)
def suggest_guards(request: Request, body: TypedTool) -> Guardable:
    return Guardable(list(default_guards.fields(body.tool.get("parameters"))), default_guards.taken_from(body.tool))


class Command(Definition):
    command: str = Field(max_length=100_000)


@route("POST", "/tool/curl", Permission.MANAGE_TOOLS)
def read_curl(request: Request, body: Command) -> Pasted:
    return curl.read(body.command, library.secret_names())


class Attempt(TypedTool):
    arguments: dict[str, Any]
    user: dict[str, Any] = {}
    confirmed: bool = False


@dataclass
class Tried:
    for_model: str
    error: str | None
    in_doubt: bool
    seconds: float
    request: str | None = None
    response: str | None = None


@dataclass
class ToolTry:
    to_confirm: list[Labelled] | None  # the arguments of a call that was not sent, as it changes something
    tried: Tried | None


@route("POST", "/tool/try", Permission.MANAGE_TOOLS)
def try_tool(request: Request, body: Attempt) -> ToolTry:
    tool, unsaved = library.tool_as_typed(body.tool, body.secrets)
    given = trying.checked_arguments(tool, body.arguments, body.user, request.auth.principal.holder)
    if tool.effect != "read" and not body.confirmed:
        return ToolTry([Labelled(**each) for each in arguments.labelled(tool.parameters, given)], None)
    return ToolTry(None, Tried(**trying.tool(request.auth.principal, tool, unsaved, given, body.user)))
