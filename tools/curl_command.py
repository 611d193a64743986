"""Reads a cURL command as the request that it would send."""

import base64
import re
from argparse import ArgumentParser, Namespace
from dataclasses import dataclass
from typing import NoReturn
from urllib.parse import SplitResult, quote, unquote, urlsplit

from tools import shell_words
from tools.errors import Refusal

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


@dataclass(frozen=True)
class Request:
    method: str
    origin: str
    path: str
    query: str
    headers: dict[str, str]
    body: str


def request_of(command: str) -> Request:
    options = _options(shell_words.split(command))
    url, data = _url(options), "&".join(options.data + options.json)
    query, body = (f"{url.query}&{data}", "") if options.get else (url.query, data)
    method = (options.request or ("HEAD" if options.head else "POST" if body else "GET")).upper()
    return Request(
        method, f"{url.scheme}://{url.netloc.rpartition('@')[2]}", url.path, query, _headers(options, url), body
    )


class _Options(ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise Refusal(f"The command cannot be read: {message}.")


def _options(words: list[str]) -> Namespace:
    if not words or words[0].lower() not in ("curl", "curl.exe"):
        raise Refusal("Paste a command that begins with curl.")
    if upload := next((word for word in words if word in _REFUSED), None):
        raise Refusal(
            f"A tool cannot send a multipart form or a file ({upload}). It can send JSON or a URL-encoded form."
        )
    parser = _Options(add_help=False, allow_abbrev=False)
    parser.add_argument("-X", "--request")
    parser.add_argument("-H", "--header", action="append", default=[])
    parser.add_argument("-d", "--data", "--data-binary", "--data-ascii", action="append", default=[], type=_inline)
    parser.add_argument("--data-raw", action="append", dest="data")
    parser.add_argument("--data-urlencode", action="append", dest="data", type=_urlencoded)
    parser.add_argument("--json", action="append", default=[], type=_inline)
    parser.add_argument("-u", "--user")
    parser.add_argument("-b", "--cookie", type=lambda text: text if "=" in text else _inline(f"@{text}"))
    parser.add_argument("--oauth2-bearer")
    parser.add_argument("-G", "--get", action="store_true")
    parser.add_argument("-I", "--head", action="store_true")
    parser.add_argument("--url", action="append", default=[])
    parser.add_argument(*_IGNORED.split(), dest="ignored")
    parser.add_argument(*_IGNORED_FLAGS.split(), dest="ignored", action="store_true")
    parser.add_argument("addresses", nargs="*")
    return parser.parse_intermixed_args(words[1:])


def _inline(data: str) -> str:
    if data.startswith("@"):
        raise Refusal(f"The command reads the file {data[1:]}. Put the file's content in its place.")
    return data


def _urlencoded(pair: str) -> str:
    name, _, value = pair.partition("=")
    if "@" in name:
        _inline(name[name.index("@") :])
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
        if re.search(r"\{\w+\}|<[\w-]+>", login):
            raise Refusal("Write the user name and password out, in place of the variable. They become a secret.")
        headers["Authorization"] = (
            f"Basic {base64.b64encode((login if ':' in login else f'{login}:').encode()).decode()}"
        )
    if options.oauth2_bearer:
        headers["Authorization"] = f"Bearer {options.oauth2_bearer}"
    return headers | ({"Cookie": options.cookie} if options.cookie else {})
