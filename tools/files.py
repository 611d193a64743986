"""Files, as kinds of tools and of nodes know them. workflows/files/ keeps them."""

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import PurePath
from typing import Protocol

from tools.base.parts import FilePart
from tools.base.values import Json, dump
from tools.schema import schemas

MAX_RESPONSE = 20 * 2**20  # of a response that is kept as a file
# An id has no digits, so that no mask takes it for a card or a phone number.
ID_BEGINS, ID_LETTERS = "file_", 16
_ID = re.compile(f"{ID_BEGINS}[a-z]{{{ID_LETTERS}}}")


@dataclass(frozen=True)
class Content:
    name: str
    media_type: str
    data: bytes = field(repr=False)


class Files(Protocol):
    """The files of one conversation. Each method raises Failure for the id of any other file."""

    async def find(self, ids: Sequence[str]) -> list[FilePart]: ...

    async def content(self, file_id: str) -> Content: ...

    async def with_text(self, part: FilePart) -> dict[str, Json]:
        """The file as templates see it, with its masked `text`. A document that cannot be read also has an `error`."""

    async def image(self, file_id: str) -> str:
        """The image as a data URL, scaled down for a model. Raises Unreadable if it cannot be decoded."""

    async def keep(self, content: Content) -> FilePart:
        """Stores a tool's response as a file of the conversation."""

    async def offer(self, ids: Collection[str]) -> None:
        """Lets the conversation's user download files that were kept."""


def described(part: FilePart) -> dict[str, Json]:
    """A file as the API and templates give it."""
    return {"id": part["id"], "name": part["name"], "type": part["media_type"], "size": part["size"]}


def sorted_under(part: FilePart, *, is_document: bool) -> dict[str, Json]:
    """The fields by which a template tells files apart."""
    medium = part["media_type"].partition("/")[0]
    category = medium if medium in ("image", "audio", "video") else "document" if is_document else "other"
    return {"extension": PurePath(part["name"]).suffix.lower(), "category": category}


def with_names(fields: list[dict[str, str]], parts: Sequence[FilePart]) -> list[dict[str, str]]:
    """The fields of a card, with each file's name in place of its id."""
    names = {part["id"]: part["name"] for part in parts}
    return [field | {"value": names.get(field["value"], field["value"])} for field in fields]


def takes_files(schema: Json) -> bool:
    return bool(schema) and '"format":"file"' in dump(schema)


def ids_in(schema: Json, value: Json) -> list[str]:
    """The texts in a value that stand where its schema has `format: file`.

    A field that also allows plain text, in an anyOf, takes only what looks like an id for a file.
    """
    if not takes_files(schema):
        return []
    found, formats = [], dict[str, set[Json]]()
    for path, text in _texts(value, ""):
        if path not in formats:
            alternatives = schemas.parts_at(schema, path)
            formats[path] = {each.get("format") for each in alternatives if "format" in each or _is_plain_text(each)}
        if "file" in formats[path] and (formats[path] == {"file"} or _ID.fullmatch(text)):
            found.append(text)
    return found


def _is_plain_text(schema: dict[str, Json]) -> bool:
    return schema.get("type") == "string" and schema.keys().isdisjoint(("$ref", "allOf", "anyOf", "oneOf"))


def _texts(value: Json, path: str) -> Iterator[tuple[str, str]]:
    if isinstance(value, dict):
        for name, each in value.items():
            yield from _texts(each, f"{path}.{name}" if path else name)
    elif isinstance(value, list):
        for each in value:
            yield from _texts(each, path)
    elif isinstance(value, str):
        yield path, value
