"""Reads a provider's error, and says what would help."""

import re
from collections.abc import Mapping
from contextlib import suppress

from tools.values import Json, NotJson, as_text, dump, parse
from workflows.llm.prompt import ModelFault

_NO_BALANCE = re.compile(r'insufficient_quota|insufficient.balance|"code": ?"?(1113|1308)\b', re.IGNORECASE)
_TOO_LONG = re.compile(
    r"context.(length|window|size)|prompt is too long|maximum (prompt|input) length|maximum number of tokens",
    re.IGNORECASE,
)
_MODEL_SLIPPED = re.compile(r"tool_use_failed")

# A request can do without any of these. The loop enforces tool_choice by itself.
_OPTIONAL_FIELDS = (
    "stream_options",
    "temperature",
    "tool_choice",
    "reasoning_content",
    "reasoning_details",
    "reasoning",
)


def classify(status: int | None, text: str, request: dict[str, Json], headers: Mapping[str, str]) -> ModelFault:
    """`status` is None for an error that came inside a stream."""
    error = _error_in(text)
    if status is None:
        code = error.get("code")
        status = code if isinstance(code, int) and 400 <= code < 600 else 500
    message = f"HTTP {status}: {as_text(error.get('message') or text)}"
    if _NO_BALANCE.search(text):
        return ModelFault(message, "none")
    if status in (408, 409, 429) or _MODEL_SLIPPED.search(text):
        return ModelFault(message, wait=_retry_after(headers))
    if _TOO_LONG.search(text):
        return ModelFault(message, "shorten")
    if status >= 500:
        return ModelFault(message, wait=_retry_after(headers))
    if status in (400, 422):
        sent = dump(request)
        for name in _OPTIONAL_FIELDS:
            if re.search(rf"\b{name}\b", text) and f'"{name}":' in sent:
                return ModelFault(message, "omit", omit=name)
    return ModelFault(message, "none")


def _error_in(text: str) -> dict[str, Json]:
    with suppress(NotJson):
        match parse(text):
            case {"error": dict(error)} | [{"error": dict(error)}, *_] | dict(error):
                return error
    return {}


def _retry_after(headers: Mapping[str, str]) -> float:
    seconds = headers.get("Retry-After", "").strip()
    return float(seconds) if re.fullmatch(r"\d{1,9}(\.\d+)?", seconds) else 0
