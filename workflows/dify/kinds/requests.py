"""An HTTP node becomes a tool, and a node that calls it. Each variable in the request is one of its arguments."""

import json
import re
from collections.abc import Callable
from contextlib import suppress
from decimal import Decimal
from urllib.parse import unquote

from pydantic import ValidationError

from tools import default_guards
from tools.base.phrases import t
from tools.base.values import Json, as_text, clean, map_strings
from tools.contract import ToolSpec
from workflows.dify import keys, naming, values
from workflows.dify.drawn import Made
from workflows.dify.export import part_of
from workflows.dify.kinds import outside
from workflows.dify.reading import Place
from workflows.dify.values import Value

READS = ("GET", "HEAD", "OPTIONS")
LONGEST_TIMEOUT, MOST_RETRIES = 600, 5
LONGEST_REPAIRED = 20_000  # characters; repairing takes more than linear time

# While a text is taken apart, each variable in it is a number between two characters for private use.
_SLOT = re.compile("\ue000(\\d+)\ue001")
_BARE_SLOT = re.compile("\ue002\ue000(\\d+)\ue001")  # in JSON, one that stood outside quotation marks
_QUOTED_OR_SLOT = re.compile(r'"(?:[^"\\]|\\.)*+"?|' + _SLOT.pattern, re.DOTALL)
_SIGNED_IN = re.compile(r"(\w+://)([^/?#@:]*):([^/?#@]*)@")


class _Request:
    def __init__(self, place: Place) -> None:
        self.place, self._slots = place, list[Value]()
        self.arguments, self.parameters = dict[str, Json](), dict[str, Json]()
        self._where = t("the node {title}", title=place.node.title or place.id)

    def config(self) -> dict[str, Json]:
        data = self.place.data
        config: dict[str, Json] = {"method": as_text(data.get("method") or "get").upper()}
        url, repeated = self._with_slots(data.get("url")).strip(), dict[str, list[str]]()
        if user := _SIGNED_IN.match(url):
            url = user[1] + url[user.end() :]
            config |= self._basic(unquote(user[2]), unquote(user[3]))
        if _SLOT.search(url.partition("?")[0].partition("//")[2].partition("/")[2]):
            self.place.remark(
                t("A value in its URL's path is percent-encoded, so it cannot hold further segments, nor be empty.")
            )
        for name, value in self._pairs(data.get("params")):
            repeated.setdefault(name, []).append(value)
        query = {name: each if len(each) > 1 else each[0] for name, each in repeated.items()}
        config |= {"url": self._filled(url), "query": query, "headers": dict(self._pairs(data.get("headers")))}
        self._sign_in(config, part_of(data, "authorization"))
        config |= self._body(part_of(data, "body", "type"), part_of(data, "body", "data"), config["headers"])
        config = {name: each for name, each in config.items() if each != {} or name == "json"}
        return self.place.app.keys.taken_out_of(config, self._where)

    def _with_slots(self, text: Json) -> str:
        def slot(value: Value) -> str:
            self._slots.append(value)
            return f"\ue000{len(self._slots) - 1}\ue001"

        pieces = self.place.pieces(text, may_be_secret=True)
        return "".join(piece if isinstance(piece, str) else slot(piece) for piece in pieces)

    def _filled(self, text: str, argument: Callable[[Value], str] | None = None) -> str:
        """A text with slots, as a template of the tool."""
        parts = _SLOT.split(text)
        fill = argument or (lambda value: self._argument(value.as_text(), {"type": "string"}))
        return "".join(
            values.escaped(part)
            if number % 2 == 0
            else slot.template
            if (slot := self._slots[int(part)]).secret
            else fill(slot)
            for number, part in enumerate(parts)
        )

    def _argument(self, value: Value, schema: Json) -> str:
        template = values.given(value)
        name = next((name for name, each in self.arguments.items() if each == template), None)
        if not name or self.parameters[name] != schema:
            path = re.search(r"[A-Za-z_][\w.]*", value.expression, re.ASCII)
            name = naming.unused(naming.identifier(path[0].rpartition(".")[2] if path else "", "value"), self.arguments)
            self.arguments[name], self.parameters[name] = template, schema
        return f"{{{{ args.{name} }}}}"

    def _pairs(self, lines: Json) -> list[tuple[str, str]]:
        split = (line.partition(":") for line in self._with_slots(lines).splitlines())
        pairs = [(name.strip(), value.strip()) for name, _, value in split if name.strip()]
        if any(_SLOT.search(name) for name, _ in pairs):
            raise ValueError
        return [(name, self._filled(value)) for name, value in pairs]

    def _secret(self, name: str, text: str) -> str:
        """A key is a secret, unless it comes from a variable."""
        if _SLOT.search(text):
            return self._filled(text)
        return keys.reference_to(self.place.app.keys.add(name, text, self._where))

    def _basic(self, username: str, password: str) -> dict[str, Json]:
        return {"username": self._filled(username), "password": self._secret("password", password)}

    def _sign_in(self, config: dict[str, Json], authorization: Json) -> None:
        if part_of(authorization, "type") != "api-key" or not (given := authorization.get("config")):
            return
        kind, key = given.get("type"), self._with_slots(given.get("api_key")).strip()
        header = as_text(given.get("header") or "Authorization")
        config["headers"] = {name: each for name, each in config["headers"].items() if name.lower() != header.lower()}
        if kind == "basic" and ":" in key and header == "Authorization":
            config |= self._basic(*key.split(":", 1))
            return
        if kind == "basic" and _SLOT.search(key):
            self.place.remark(t("Its key for basic auth is sent as it is, so that has to be user:password in Base64."))
        scheme = {"bearer": "Bearer ", "basic": "Basic "}.get(kind, "")
        config["headers"][header] = scheme + self._secret("api_key", key)

    def _body(self, kind: Json, data: Json, headers: dict[str, Json]) -> dict[str, Json]:
        if kind in (None, "none") or not data:
            return {}
        if kind in ("form-data", "x-www-form-urlencoded"):
            return self._form(data) | ({"multipart": True} if kind == "form-data" else {})
        first = {"value": data} if isinstance(data, str) else data[0]
        if kind == "binary":
            return {"text": self._file(first.get("file"), is_the_body=True)}
        if not (text := self._with_slots(first.get("value"))).strip():
            return {}
        if _SLOT.search(text) and not _SLOT.fullmatch(text.strip()):
            self.place.remark(t("Values are escaped for its body's format. If a node escapes them first, remove that."))
        if kind == "json" and not _SLOT.fullmatch(text.strip()):
            if (body := self._parsed(text)) is not None:
                return {"json": map_strings(body, self._in_json)}
            self.place.remark(t("Its body could not be read as JSON, and is sent as it is written."))
        if kind == "json" and "content-type" not in map(str.lower, headers):
            headers["Content-Type"] = "application/json"
        if kind == "json" and _SLOT.fullmatch(text.strip()):
            self.place.remark(t("Its body comes from a variable, and has to be valid JSON: it is not repaired."))
            return {"text": self._filled(text.strip(), lambda value: self._argument(value, {}))}
        return {"text": self._filled(text)}

    def _parsed(self, text: str) -> Json:
        """None if it has to stay text, as when a variable stands in a field's name."""
        quoted = _QUOTED_OR_SLOT.sub(lambda found: f'"\ue002{found[0]}"' if found[1] else found[0], text)
        if re.search(r'\ue001[^"\\]{0,200}"\s*:', quoted):
            return None
        with suppress(ValueError, RecursionError):
            return clean(json.loads(quoted, strict=False, parse_float=Decimal))
        import json_repair  # noqa: PLC0415  (few imports need it)

        with suppress(ValueError, RecursionError):
            if len(quoted) <= LONGEST_REPAIRED and isinstance(mended := json_repair.loads(quoted), dict | list):
                self.place.remark(
                    t("Its body was not valid JSON, and was repaired as Dify does. Check it in the tool.")
                )
                return clean(mended)
        return None

    def _in_json(self, text: str) -> str:
        """Outside quotation marks, text that spells JSON stands for that value."""

        def whole(value: Value) -> str:
            is_text = value.type in ("string", "")
            return self._argument(value.through(f"fromjson({value.expression})") if is_text else value, {})

        return self._filled(text[1:], whole) if _BARE_SLOT.fullmatch(text) else self._filled(text.replace("\ue002", ""))

    def _form(self, data: Json) -> dict[str, Json]:
        if isinstance(data, str):
            return {"form": dict(self._pairs(data))}
        named = [each for each in data if each.get("key")]
        files = {each["key"]: self._file(each.get("file")) for each in named if each.get("type") == "file"}
        texts = (each for each in named if each.get("type") != "file")
        return {
            "form": {each["key"]: self._filled(self._with_slots(each.get("value"))) for each in texts},
            "files": files,
        }

    def _file(self, selector: Json, *, is_the_body: bool = False) -> str:
        value, one = self.place.value(selector), {"type": "string", "format": "file"}
        if is_the_body:
            return self._argument(Value(f"{value.whole}.id"), one)
        return self._argument(value.as_files().through('map(attribute="id")'), {"type": "array", "items": one})


def request(place: Place) -> Made:
    data, written, result = place.data, _Request(place), f"{place.id}.result"
    outputs = {
        "status_code": Value(f"{result}.status", "number"),
        "body": Value(f"{result}.body", "string"),
        "headers": Value(f"{result}.headers", "object"),
        "files": Value(f"[{result}.file] | select", "array[file]"),
    }
    config = written.config() | {"whole_response": True}
    is_retried, is_a_read = part_of(data, "retry_config", "retry_enabled"), config["method"] in READS
    if not is_retried and not place.node.strategy:
        config["any_status"] = True
    title, names = place.node.title or place.id, list(written.parameters)
    tool = {
        "name": f"{place.app.slug.replace('-', '_')}_{place.id}",
        "description": as_text(data.get("desc") or title),
        "kind": "http",
        "effect": "read" if is_a_read else "write",
        "label": values.escaped(title),
        "timeout": min(part_of(data, "timeout", "read") or LONGEST_TIMEOUT, LONGEST_TIMEOUT),
        "parameters": {"type": "object", "properties": written.parameters} | ({"required": names} if names else {}),
        "config": config,
    }
    if is_retried and is_a_read:
        tool["retries"] = min(int(data["retry_config"].get("max_retries") or 0), MOST_RETRIES)
        config["retry_any_status"] = True
    try:
        origin = ToolSpec.model_validate(tool).implementation.origin()
    except ValidationError:
        needs = t(
            "An HTTP request that cannot be a tool as it is. A tool needs its scheme and host written out, and valid "
            "headers. Make one that gives the whole response, and use it here."
        )
        return outside.missing(place, needs, config, written.arguments, outputs)
    place.app.tools.append(default_guards.added_to(tool))
    _remark_on(place, str(origin), is_a_read=is_a_read, is_retried=is_retried)
    return Made("tool", {"tool": tool["name"], "arguments": written.arguments}, outputs)


def _remark_on(place: Place, origin: str, *, is_a_read: bool, is_retried: bool) -> None:
    if is_a_read:
        place.remark(
            t("It calls {origin} through a tool that is marked as a read, and needs no approval.", origin=origin)
        )
    else:
        place.remark(
            t(
                "It calls {origin} through a tool that is marked as a write. The node sends it unasked, as in Dify, "
                "and a model would need approval. It is never sent twice: after a timeout or a server's error the run "
                "waits for staff. If it only looks something up, mark it as a read.",
                origin=origin,
            )
        )
    if is_retried and is_a_read:
        place.remark(t("Its retries have growing waits, and there are at most 5. A timeout is not retried."))
    elif is_retried:
        place.remark(t("Its retries were left out, as a write is never sent again unasked."))
    if place.data.get("ssl_verify") is False:
        place.remark(t("The server's certificate is checked, which the node had switched off."))
