"""Reads a provider's error, puts it in plain words, and says what would help."""

import re
from collections.abc import Collection, Mapping
from contextlib import suppress
from email.utils import parsedate_to_datetime
from time import time

from tools.values import Json, NotJson, as_text, dump, parse
from workflows.llm import habits
from workflows.llm.prompt import ModelFault, Remedy

# What the error says, the cause in plain words, and the remedy. The first row that fits wins.
_KINDS: list[tuple[str, str, Remedy]] = [
    (
        r"tool_use_failed|MALFORMED_FUNCTION_CALL|error parsing tool call|failed to parse (tool call|input)",
        "the provider could not read its tool call",
        "retry",
    ),
    (
        r'^402|insufficient.(quota|balance|credit)|billing_error|credit balance is too low|"code": ?"?(1113|1308)\b',
        "the account's balance or allowance is used up",
        "none",
    ),
    (r"^(408|409|429)|throttl|too many tokens, please wait", "the provider asks for fewer requests", "retry"),
    (
        r"^413|context.(length|window|size)|(prompt|input) is too long|maximum (prompt|input|model) length"
        r"|maximum number of tokens|token limit|too many (input )?tokens|range of input length|exceeds max length"
        r"|reduce the length|exceed context limit|max_new_tokens.{0,9}must be|超长|超过.{0,9}长度",
        "the conversation is too long for it",
        "shorten",
    ),
    (
        r"signature.{0,9} in .?thinking|thinking.{0,40}cannot be modified|encrypted.content.{0,80}(verif|decrypt)"
        r"|invalid_encrypted_content|Item with id .rs_",
        "the provider no longer accepts its earlier reasoning",
        "forget",
    ),
    (
        r"does not support tools|support tool use|tool.{0,40}requires --",
        "it has no support for tools: choose the text protocol",
        "none",
    ),
    (
        r"^4.*(moderation|content.(policy|filter)|usage polic)",
        "the provider's content filter refused the request",
        "none",
    ),
    (r"^(401|403)", "the provider refused the API key", "none"),
    (r"^404", "the provider has no such model or address", "none"),
    (r"^5", "the provider has a fault", "retry"),
    (r"", "the provider refused the request", "none"),
]
_STATUS_OF_TYPE = {"invalid_request_error": 400, "authentication_error": 401, "rate_limit_error": 429}
_MAY_ADAPT = r"^(400|404|422)|^500.*(template|jinja|grammar|role|schema)"  # llama.cpp answers 500 for those


def classify(
    status: int | None, text: str, request: dict[str, Json], learnt: Collection[str], headers: Mapping[str, str]
) -> ModelFault:
    """`status` is None for an error that came inside a stream."""
    error: dict[str, Json] = {}
    with suppress(NotJson):
        error = error_in(body := parse(text)) or (body if isinstance(body, dict) else {})
    if status is None:
        code = error.get("code")
        status = (
            code if isinstance(code, int) and 400 <= code < 600 else _STATUS_OF_TYPE.get(str(error.get("type")), 500)
        )
    said = f"{status} {_without_echoes(error) if error else text[:5000]}"
    _, cause, remedy = next(kind for kind in _KINDS if re.search(kind[0], said, re.IGNORECASE))
    detail = f"(HTTP {status}: {as_text(error.get('message') or text)}){_tool_named_in(said, request)}"
    is_unexplained = cause in [kind[1] for kind in _KINDS[-3:]]
    if (
        is_unexplained
        and re.search(_MAY_ADAPT, said, re.IGNORECASE)
        and (habit := habits.suggested_by(said, dump(request), learnt))
    ):
        return ModelFault(f"the provider refused the request {detail}", "adapt", habit=habit)
    slipped = "Your last tool call was malformed, and was not run. Make it again with valid JSON arguments."
    feedback = slipped if "could not read" in cause else ""
    return ModelFault(f"{cause} {detail}", remedy, wait=_wait_asked_for(headers, text), feedback=feedback)


def error_in(body: Json) -> dict[str, Json]:
    match body:
        case {"error": dict(error)} | [{"error": dict(error)}, *_] | {"response": {"error": dict(error)}}:
            return error
        case {"error": str(message)} if message:
            return {"message": message}
        case {"type": "error"} | {"object": "error"}:
            return dict(body)
    return {}


def _without_echoes(value: Json) -> str:
    """Some errors quote the request or the model. A user's words there must not teach the endpoint a habit."""

    def kept(part: Json) -> Json:
        if isinstance(part, dict):
            return {name: kept(each) for name, each in part.items() if name not in ("input", "failed_generation")}
        return list(map(kept, part)) if isinstance(part, list) else part

    return dump(kept(value))[:5000]


def _tool_named_in(said: str, request: dict[str, Json]) -> str:
    """Providers point at a tool by its place in the request."""
    place = re.search(r"function_declarations\[(\d{1,4})", said) or re.search(r"tools[.\[](\d{1,4})", said)
    tools = request.get("tools", [])[int(place[1]) :] if place else []
    return f" It means the tool {tools[0].get('function', tools[0])['name']}." if tools else ""


def _wait_asked_for(headers: Mapping[str, str], text: str) -> float:
    number = r"\d{1,9}(?:\.\d+)?"
    milliseconds, after = headers.get("retry-after-ms", "").strip(), headers.get("Retry-After", "").strip()
    if re.fullmatch(number, milliseconds):
        return float(milliseconds) / 1000
    if re.fullmatch(number, after):
        return float(after)
    with suppress(ValueError, OverflowError):
        return max(parsedate_to_datetime(after).timestamp() - time(), 0)
    in_body = re.search(rf'"retryDelay": ?"({number})s"', text)
    return float(in_body[1]) if in_body else 0
