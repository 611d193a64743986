"""Turns a cURL command into the start of a tool. Its example values become typed arguments."""

import re
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass, field
from urllib.parse import parse_qsl, unquote

from tools import credentials, curl_command
from tools.errors import Refusal
from tools.values import Json, NotJson, dump, parse

_PLACEHOLDER = re.compile(r"\{\{\s*([\w-]+)\s*\}\}|\$?\{([\w -]+)\}|<([\w -]+)>")
_WHOLE_PLACEHOLDER = re.compile(rf"{_PLACEHOLDER.pattern}|[:$]([A-Za-z_]\w*)|((?i:your)[_-][\w-]+)")
_NOT_AN_ID = re.compile(r"(v\d+|\d)(\.\d+)?([a-z]+\d*)?|\d{4}-\d\d(-\d\d)?|[a-z]+\d")
_TYPES = {bool: "boolean", int: "number", float: "number", str: "string", list: "array", dict: "object"}


@dataclass(frozen=True)
class Pasted:
    tool: dict[str, Json]
    secrets: dict[str, str]
    example: dict[str, Json]  # arguments that repeat the pasted request


def read(command: str, taken_secrets: Collection[str]) -> Pasted:
    request, arguments = curl_command.request_of(command), _Arguments()
    path = request.path if credentials.is_webhook(request.origin + request.path) else arguments.in_path(request.path)
    query, headers = arguments.in_fields(_pairs(request.query)), dict(request.headers)
    body = _body(request.body, headers, arguments) if request.body else {}
    config = {"method": request.method, "url": request.origin + path, **({"query": query} if query else {}), **body}
    config |= {"headers": {name: _fixed(value) for name, value in headers.items()}} if headers else {}
    config, secrets = credentials.take_out(config, taken_secrets)
    effect = {"effect": "read"} if request.method in ("GET", "HEAD") else {"effect": "write", "confirm": True}
    parameters = {"type": "object", "properties": arguments.properties, "required": list(arguments.properties)}
    name = _name(request.method, re.sub(r"\{\{ secrets.*?\}\}", "", config["url"].removeprefix(request.origin)))
    return Pasted(
        {"name": name, "kind": "http", "parameters": parameters, **effect, "config": config}, secrets, arguments.example
    )


def _body(data: str, headers: dict[str, str], arguments: "_Arguments") -> dict[str, Json]:
    """Takes the Content-Type out of the headers where the tool sets the same by itself."""
    header = next((name for name in headers if name.lower() == "content-type"), "")
    content_type = headers.get(header, "").partition(";")[0].lower()
    if content_type in ("application/json", "application/x-www-form-urlencoded"):
        del headers[header]
    if "json" in content_type or data.lstrip().startswith(("{", "[")):
        try:
            body = parse(data)
        except NotJson as error:
            raise Refusal(f"The body is not valid JSON: {error}.") from None
        return {"json": arguments.in_fields(body) if isinstance(body, dict) else arguments.add("body", body)}
    if "=" not in data or content_type not in ("", "application/x-www-form-urlencoded"):
        raise Refusal("A tool's body must be JSON or a URL-encoded form.")
    return {"form": arguments.in_fields(_pairs(data))}


def _pairs(query: str) -> dict[str, Json]:
    found: dict[str, list[Json]] = {}
    for name, text in parse_qsl(query, keep_blank_values=True):
        is_amount = re.fullmatch(r"-?(0|[1-9][0-9]{0,8})(\.[0-9]+)?", text) and not re.search(
            "(?i)id$|code|zip|phone|version", name
        )
        found.setdefault(name, []).append(parse(text) if is_amount and not credentials.is_one(name, text) else text)
    return {name: values if len(values) > 1 else values[0] for name, values in found.items()}


def _name_in(placeholder: re.Match[str]) -> str:
    return placeholder[placeholder.lastindex or 0]


def _fixed(text: str) -> str:
    """For a value that no model fills in. A placeholder there names a secret, and any other braces stay text."""

    def as_secret(placeholder: re.Match[str]) -> str:
        name = re.sub("[^A-Z0-9_]", "_", _identifier(_name_in(placeholder)).upper()).removeprefix("YOUR_")
        return f"{{{{ secrets.{name} }}}}"

    def in_part(found: re.Match[str]) -> str:
        return as_secret(found) if found.lastindex else f"{{{{ '{found[0]}' }}}}"

    scheme, space, value = text.rpartition(" ")
    if "<" not in scheme and (whole := _WHOLE_PLACEHOLDER.fullmatch(value)) and not value.startswith(":"):
        return f"{_fixed(scheme) if scheme else ''}{space}{as_secret(whole)}"
    return re.sub(r"\{\{\s*([\w-]+)\s*\}\}|(?<!\S)<([\w -]+)>$|\{[{%#]", in_part, text)


def _name(method: str, path: str) -> str:
    segments = [each for each in path.split("/") if each]
    words = [each for each in segments if re.fullmatch("[A-Za-z][A-Za-z_-]*", each)]
    verb = {"POST": "create", "PUT": "update", "PATCH": "update"}.get(method, method.lower())
    noun = _identifier(words[-1]) if words else "data"
    return f"{verb}_{noun if method == 'GET' and words[-1:] == segments[-1:] else _singular(noun)}"


def _singular(noun: str) -> str:
    return re.sub("(?<![su])s$", "", re.sub("ies$", "y", re.sub("(?<=ss)es$", "", noun)))


def _identifier(name: str) -> str:
    return re.sub(r"^(?=\d)|^$", "arg_", re.sub(r"\W+", "_", name).strip("_"))


def _schema_of(example: Json) -> dict[str, Json]:
    schema: dict[str, Json] = {"type": _TYPES.get(type(example), "string")}
    if isinstance(example, dict):
        schema["properties"] = {name: _schema_of(value) for name, value in example.items()}
    elif isinstance(example, list):
        schema["items"] = _schema_of(example[0] if example else "")
    return schema


def _holds_a_credential(name: str, value: Json) -> bool:
    if isinstance(value, dict):
        return any(_holds_a_credential(*pair) for pair in value.items())
    if isinstance(value, list):
        return any(_holds_a_credential(name, each) for each in value)
    placeholder = isinstance(value, str) and _WHOLE_PLACEHOLDER.fullmatch(value)  # as in key=$API_KEY
    return credentials.is_one(name, value) or bool(placeholder and credentials.is_one(_name_in(placeholder), value))


@dataclass
class _Arguments:
    properties: dict[str, Json] = field(default_factory=dict)
    example: dict[str, Json] = field(default_factory=dict)
    times_named: Counter[str] = field(default_factory=Counter)

    def add(self, wanted: str, example: Json) -> str:
        """Returns the template that stands for the new argument. The same name and value twice are one argument."""
        name = stem = _identifier(wanted)
        while name in self.properties and (example is None or dump(self.example.get(name)) != dump(example)):
            self.times_named[stem] += 1
            name = f"{stem}_{self.times_named[stem] + 1}"
        self.properties[name] = _schema_of(example)
        if example is not None and not (isinstance(example, str) and _WHOLE_PLACEHOLDER.fullmatch(example)):
            self.example[name] = example
        return f"{{{{ args.{name} }}}}"

    def in_fields(self, fields: dict[str, Json]) -> dict[str, Json]:
        return {name: self._in_value(name, value) for name, value in fields.items()}

    def _in_value(self, name: str, value: Json) -> Json:
        if (
            name == "query"
            and isinstance(value, str)
            and re.match(r"\s*((query|mutation)\b[^{]*)?\{.*\}\s*$", value, re.S)
        ):
            return re.sub(r"\{(?=[{%#])", "{ ", value)  # GraphQL, which a model must not be free to rewrite
        if not _holds_a_credential(name, value):
            return self.add(name, value)
        if isinstance(value, list):
            return [self._in_value(name, each) for each in value]
        return self.in_fields(value) if isinstance(value, dict) else _fixed(str(value))

    def in_path(self, path: str) -> str:
        segments = path.split("/")
        return "/".join(map(self._in_segment, ["", *segments], segments))

    def _in_segment(self, before: str, segment: str) -> str:
        ending = "".join(re.findall(r"\.(?:json|xml)$|(?<=.):[A-Za-z]+$", segment))  # as in 17.json or 17:cancel
        stem = segment.removesuffix(ending)
        if whole := _WHOLE_PLACEHOLDER.fullmatch(stem):
            return self.add(_name_in(whole).lower(), None) + ending
        if re.fullmatch("[A-Z][A-Z_]{2,}", stem):  # as in /repos/OWNER/REPO
            return self.add(stem.lower(), None) + ending
        if _PLACEHOLDER.search(stem):
            return _PLACEHOLDER.sub(lambda found: self.add(_name_in(found).lower(), None), stem) + ending
        is_an_id = stem.isdigit() or (re.search(r"\d", stem) and not _NOT_AN_ID.fullmatch(stem))
        if is_an_id and re.fullmatch("[A-Za-z_-]+", before) and before != "api":
            return self.add(f"{_singular(before)}_id", unquote(stem)) + ending
        return segment.replace("{", "%7B").replace("}", "%7D")
