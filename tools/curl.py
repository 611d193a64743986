"""Turns a cURL command into the start of a tool. Its example values become typed arguments."""

import base64
import re
from argparse import ArgumentParser, Namespace
from collections.abc import Collection
from dataclasses import dataclass, field
from typing import NoReturn
from urllib.parse import SplitResult, parse_qsl, quote, unquote, urlsplit

from tools import credentials, shell_words
from tools.errors import Refusal
from tools.values import Json, NotJson, parse

_REFUSED = ("-F", "--form", "-T", "--upload-file")
_IGNORED = (
    "-o --output -m --max-time --connect-timeout -w --write-out --retry -A --user-agent -e --referer -c --cookie-jar "
    "--max-redirs --cacert -x --proxy -D --dump-header"
)
_IGNORED_FLAGS = (
    "-s --silent -S --show-error -L --location -i --include -v --verbose -k --insecure -f --fail --fail-with-body -g "
    "--globoff -N --no-buffer --compressed --http1.1 --http2 --basic -4 -6"
)
# The HTTP client sets these itself, or a browser added them.
_DROPPED_HEADER = re.compile(
    "(?i)host|content-length|accept-encoding|connection|user-agent|referer|origin|priority|dnt|idempotency-key|sec-.*"
)
_PLACEHOLDER = re.compile(r"\{\{\s*([\w-]+)\s*\}\}|\$?\{([\w-]+)\}|<([\w-]+)>|[:$]([A-Za-z_]\w*)")
_VARIABLE = re.compile(r"\$\{(\w+)\}|\$([A-Z_][A-Z0-9_]*)|\{\{\s*([A-Za-z_]\w*)\s*\}\}")
_TYPES = {bool: "boolean", int: "number", float: "number", str: "string", list: "array", dict: "object"}


@dataclass(frozen=True)
class Pasted:
    tool: dict[str, Json]
    secrets: dict[str, str]
    example: dict[str, Json]  # arguments that repeat the pasted request


class _Options(ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise Refusal(f"The command cannot be read: {message}.")


def read(command: str, taken_secrets: Collection[str]) -> Pasted:
    options = _options(shell_words.split(command))
    url, arguments = _url(options), _Arguments()
    headers = _headers(options, url)
    data = "&".join(options.data + options.json)
    method = (options.request or ("HEAD" if options.head else "POST" if data and not options.get else "GET")).upper()
    config: dict[str, Json] = {"method": method, "url": f"{url.scheme}://{url.netloc.rpartition('@')[2]}"}
    config["url"] += arguments.in_path(url.path)
    config["query"] = arguments.in_fields(_pairs("&".join([url.query, data if options.get else ""])))
    if data and not options.get:
        config |= _body(data, headers, arguments)
    config["headers"] = {name: _fixed(name, value) for name, value in headers.items()}
    config, secrets = credentials.take_out({name: part for name, part in config.items() if part}, taken_secrets)
    effect = {"effect": "read"} if method in ("GET", "HEAD") else {"effect": "write", "confirm": True}
    parameters = {"type": "object", "properties": arguments.properties, "required": list(arguments.properties)}
    tool = {"name": _name(method, url.path), "kind": "http", "parameters": parameters, **effect, "config": config}
    return Pasted(tool, secrets, arguments.example)


def _options(words: list[str]) -> Namespace:
    if not words or words[0].lower() not in ("curl", "curl.exe"):
        raise Refusal("Paste a command that begins with curl.")
    words = words[1 : next((n for n, word in enumerate(words) if word in ("|", ">", "&&", ";")), None)]
    if upload := next((word for word in words if word in _REFUSED), None):
        raise Refusal(f"A tool cannot upload a form or a file ({upload}). It can send JSON or a URL-encoded form.")
    parser = _Options(add_help=False, allow_abbrev=False)
    parser.add_argument("-X", "--request")
    parser.add_argument("-H", "--header", action="append", default=[])
    parser.add_argument("-d", "--data", "--data-binary", "--data-ascii", action="append", default=[], type=_inline)
    parser.add_argument("--data-raw", action="append", dest="data")
    parser.add_argument("--data-urlencode", action="append", dest="data", type=_urlencoded)
    parser.add_argument("--json", action="append", default=[], type=_inline)
    parser.add_argument("-u", "--user")
    parser.add_argument("-b", "--cookie")
    parser.add_argument("--oauth2-bearer")
    parser.add_argument("-G", "--get", action="store_true")
    parser.add_argument("-I", "--head", action="store_true")
    parser.add_argument("--url", action="append", default=[])
    parser.add_argument(*_IGNORED.split(), dest="ignored")
    parser.add_argument(*_IGNORED_FLAGS.split(), dest="ignored", action="store_true")
    parser.add_argument("addresses", nargs="*")
    return parser.parse_intermixed_args(words)


def _inline(data: str) -> str:
    if data.startswith("@"):
        raise Refusal(f"The command reads the file {data[1:]}. Put the file's content in its place.")
    return data


def _urlencoded(pair: str) -> str:
    name, _, value = pair.partition("=")
    return f"{name}={quote(value, safe='')}"


def _url(options: Namespace) -> SplitResult:
    found = options.url + options.addresses
    if len(found) != 1:
        raise Refusal(f"The command must hold one address, and this has {len(found)}. Check its quotation marks.")
    try:
        url = urlsplit(found[0] if "://" in found[0] else f"http://{found[0]}")
    except ValueError as error:
        raise Refusal(f"The command cannot be read: {error}.") from None
    if re.search("[${}<>]", url.netloc.rpartition("@")[2]):
        raise Refusal("Write the server's address out, in place of the variable.")
    return url


def _headers(options: Namespace, url: SplitResult) -> dict[str, str]:
    lines = (line.partition(":") for line in options.header)
    headers = {name.strip(): value.strip() for name, _, value in lines if not _DROPPED_HEADER.fullmatch(name.strip())}
    if login := options.user or unquote(url.netloc.rpartition("@")[0]):
        if _VARIABLE.search(login):
            raise Refusal("Write the user name and password out, in place of the variable. They become a secret.")
        headers["Authorization"] = (
            f"Basic {base64.b64encode((login if ':' in login else f'{login}:').encode()).decode()}"
        )
    if options.oauth2_bearer:
        headers["Authorization"] = f"Bearer {options.oauth2_bearer}"
    return headers | ({"Cookie": options.cookie} if options.cookie else {})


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
        is_amount = re.fullmatch(r"-?(0|[1-9]\d{0,8})(\.\d+)?", text) and not re.search("(?i)id$|code|zip|phone", name)
        found.setdefault(name, []).append(parse(text) if is_amount and not credentials.is_credential(name) else text)
    return {name: values if len(values) > 1 else values[0] for name, values in found.items()}


def _fixed(name: str, text: str) -> str:
    """A variable in a credential names a secret. Any other braces stay text."""
    if credentials.is_credential(name) and _VARIABLE.search(text):
        return _VARIABLE.sub(lambda variable: f"{{{{ secrets.{variable[variable.lastindex or 0]} }}}}", text)
    return text if credentials.is_credential(name) else re.sub(r"\{[{%#]", r"{{ '\g<0>' }}", text)


def _is_an_id(segment: str) -> bool:
    return bool(re.search(r"\d", segment)) and not re.fullmatch(
        r"v?\d(\.\d+)?([a-z]+\d*)?|\d{4}-\d\d(-\d\d)?|[a-z]+\d", segment
    )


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
    return isinstance(value, str) and credentials.is_credential(name)


@dataclass
class _Arguments:
    properties: dict[str, Json] = field(default_factory=dict)
    example: dict[str, Json] = field(default_factory=dict)

    def add(self, name: str, example: Json) -> str:
        """Returns the template that stands for the new argument."""
        name = _identifier(name)
        while name in self.properties and self.example.get(name) != example:
            name += "_2"
        self.properties[name] = _schema_of(example)
        if example is not None and not (isinstance(example, str) and _PLACEHOLDER.fullmatch(example)):
            self.example[name] = example
        return f"{{{{ args.{name} }}}}"

    def in_fields(self, fields: dict[str, Json]) -> dict[str, Json]:
        def template(name: str, value: Json) -> Json:
            if not _holds_a_credential(name, value):
                return self.add(name, value)
            return self.in_fields(value) if isinstance(value, dict) else _fixed(name, value)

        return {name: template(name, value) for name, value in fields.items()}

    def in_path(self, path: str) -> str:
        segments = path.split("/")
        for number, (before, segment) in enumerate(zip(["", *segments], segments[:], strict=False)):
            stem, suffix = re.sub(r"\.(json|xml)$", "", segment), "".join(re.findall(r"\.(?:json|xml)$", segment))
            if placeholder := _PLACEHOLDER.fullmatch(stem):
                segments[number] = self.add(placeholder[placeholder.lastindex or 0].lower(), None) + suffix
            elif re.fullmatch("[A-Za-z_-]+", before) and before != "api" and (_is_an_id(stem) or stem.isdigit()):
                segments[number] = self.add(f"{_singular(before)}_id", unquote(stem)) + suffix
            else:
                segments[number] = segment.replace("{", "%7B").replace("}", "%7D")
        return "/".join(segments)
