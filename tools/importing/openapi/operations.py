"""Finds a document's operations, and makes a candidate of each."""

import re
from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass, field

from tools import default_guards
from tools.base.errors import Refusal
from tools.base.phrases import t
from tools.base.values import Json, dump
from tools.http import egress
from tools.importing.openapi import bodies, parameters, security
from tools.importing.openapi.document import Document, Unsupported, base_url, fields, items, text
from tools.importing.openapi.draft import Draft, unused
from tools.importing.openapi.json_schema import Schemas
from tools.importing.sources import Candidate

MAX_OPERATIONS = 5000
MAX_CHARACTERS = 50_000_000  # of all the tools together, as each holds its own copy of a shared schema
MAX_DESCRIPTION = 1024
MAX_NAME = 120  # leaves room for a suffix such as _2

_METHODS = ("GET", "POST", "PUT", "PATCH", "DELETE", "HEAD", "OPTIONS")
_BESIDE_OPERATIONS = ("summary", "description", "servers", "parameters")


@dataclass
class _Operation:
    method: str
    path: str
    path_item: dict[str, Json] = field(default_factory=dict)
    written: dict[str, Json] = field(default_factory=dict)
    fault: str = ""

    @property
    def place(self) -> str:
        return f"{self.method} {self.path}".strip()


class Api:
    """A document together with where its calls are to go."""

    def __init__(self, document: Document, server: str = "", oauth: security.OAuthSettings | None = None) -> None:
        self._document, self._schemas = document, Schemas(document)
        try:
            self._given_server = server and base_url(server)
            self._operations = list(_operations(document))
            servers = (document.server(each.written, each.path_item) for each in self._operations)
            self.server = self._given_server or document.server() or next(filter(None, servers), "")
            self.schemes = security.schemes(document, self.server, oauth or security.OAuthSettings())
            self.title = text(fields(document.root.get("info")).get("title"))
        except Unsupported as reason:
            raise Refusal(str(reason)) from None
        except ValueError as error:
            raise Refusal(t("The URL is not valid: {error}.", error=error)) from None
        if not self._operations:
            raise Refusal(t("The document has no operations under `paths`."))
        if len(self._operations) > MAX_OPERATIONS:
            raise Refusal(t("A document may have at most {limit:,} operations.", limit=MAX_OPERATIONS))
        self.names = _names(self._operations)

    def candidates(self, secrets: Collection[str] = ()) -> list[Candidate]:
        """One for every operation. The tools sign in with those of the schemes' secrets that are named."""
        if not self.server:
            raise Refusal(t("The document does not give its server's whole address. Give a base URL."))
        found, size = [], 0
        for operation, name in zip(self._operations, self.names, strict=True):
            try:
                if size > MAX_CHARACTERS:
                    raise Unsupported(t("The tools before it are already too large together. Split the document."))
                found.append(self._candidate(operation, name, secrets))
                size += len(dump(found[-1].tool))
            except Unsupported as reason:
                found.append(Candidate(operation.place, None, [str(reason)], name))
            except RecursionError:
                found.append(Candidate(operation.place, None, [t("Its schemas are nested too deeply.")], name))
        return found

    def _candidate(self, operation: _Operation, name: str, secrets: Collection[str]) -> Candidate:
        if operation.fault:
            raise Unsupported(operation.fault)
        document, written = self._document, operation.written
        server = self._given_server or document.server(written, operation.path_item) or self.server
        draft = Draft(self._schemas, {"method": operation.method, "url": server})
        if egress.origin_of(server) == egress.origin_of(self.server):
            security.add(draft, written.get("security", document.root.get("security")), self.schemes, secrets)
        else:
            draft.remark(t("It goes to another server, {server}, which is sent no credentials.", server=server))
        declared = parameters.declared(draft, document, operation.path_item, written)
        draft.config["url"] += parameters.add_path(draft, f"/{operation.path.removeprefix('/')}", declared)
        parameters.add_query_and_headers(draft, declared, is_swagger=document.is_swagger)
        bodies.add(draft, bodies.declared(document, written, declared), is_swagger=document.is_swagger)
        if accepted := _json_response(document, written):
            draft.send("headers", "Accept", accepted)
        if written.get("deprecated") is True:
            draft.remark(t("It is deprecated."))
        if (given := _one_line(written.get("operationId"))) and given != name:
            draft.remark(t("Its id {given} is taken or cannot be a name.", given=given[:60]))
        tool = {
            "name": name,
            "description": _description(operation),
            "kind": "http",
            "effect": "read" if operation.method == "GET" else "write",
            "group": next((_one_line(tag)[:MAX_NAME].strip() for tag in items(written.get("tags"))), ""),
            "parameters": draft.parameters(),
            "config": draft.config,
        }
        remarks = list(dict.fromkeys(draft.needs.remarks))
        return Candidate(
            operation.place, default_guards.added_to({key: each for key, each in tool.items() if each}), remarks
        )


def _operations(document: Document) -> Iterator[_Operation]:
    for path, written in fields(document.root.get("paths")).items():
        try:
            path_item = {} if path.startswith("x-") else document.resolved(written)
        except Unsupported as reason:
            yield _Operation("", path, fault=str(reason))
            continue
        for key, each in path_item.items():
            if key in _BESIDE_OPERATIONS or key.startswith("x-"):
                continue
            try:
                if key.upper() not in _METHODS:
                    raise Unsupported(t("The method {key} is not supported.", key=key.upper()))
                yield _Operation(key.upper(), path, path_item, document.resolved(each))
            except Unsupported as reason:
                yield _Operation(key.upper(), path, fault=str(reason))
    for name in fields(document.root.get("webhooks")):
        yield _Operation("", name, fault=t("It is a webhook, which the API sends and does not take."))


def _one_line(value: Json) -> str:
    return " ".join(text(value).split())


def _names(operations: list[_Operation]) -> list[str]:
    """A tool name for each operation.

    Without a usable operationId it is made from the method and path, so that it is the same in the next import.
    """
    owners: dict[str, _Operation] = {}
    for operation in operations:
        given = _one_line(operation.written.get("operationId"))
        if re.search(r"\w", given) and given.isprintable() and len(given) <= MAX_NAME:
            owners.setdefault(given, operation)
    given_names, taken, names = {id(owner): name for name, owner in owners.items()}, set(owners), []
    for operation in operations:
        made_up = "_".join(re.findall(r"[^\W_]+", f"{operation.method.lower()} {operation.path}"))[:MAX_NAME]
        names.append(given_names.get(id(operation)) or unused(made_up, taken))
        taken.add(names[-1])
    return names


def _description(operation: _Operation) -> str:
    def said(key: str) -> str:
        return text(operation.written.get(key))

    summary, details = said("summary"), said("description")
    whole = details if details.startswith(summary) else f"{summary}\n\n{details}".strip()
    whole = whole or text(operation.path_item.get("summary")) or operation.place
    return whole if len(whole) <= MAX_DESCRIPTION else f"{whole[: MAX_DESCRIPTION - 1]}…"


def _json_response(document: Document, operation: dict[str, Json]) -> str | None:
    """The JSON media type for the Accept header, if there is one. A server that also has XML may prefer that."""
    offered = list(items(operation.get("produces", document.root.get("produces"))))
    for status, response in fields(operation.get("responses")).items():
        with suppress(Unsupported):  # a call does not depend on how its answer is described
            offered += fields(document.resolved(response).get("content")) if status.startswith("2") else ()
    return next(filter(bodies.JSON.fullmatch, map(bodies.media_type, offered)), None)
