"""Quirks: changes that an endpoint needs in its requests, learnt from its errors and faulty replies.

Each constant's value is the text that the trace shows for that quirk.
"""

import re
from collections import defaultdict
from collections.abc import Collection
from functools import lru_cache

from tools.base.phrases import plain, t
from workflows.engine.model_spec import ModelSpec

_phrases: dict[str, str] = {}


def _quirk(phrase: str) -> str:
    """A quirk is stored with every reply, so it is plain text. Only the trace needs its translations."""
    _phrases[plain(phrase)] = phrase
    return plain(phrase)


def in_words(quirk: str) -> str:
    return _phrases.get(quirk, quirk)


RESPONSES = _quirk(t("the Responses protocol"))
NEEDS_REASONING = _quirk(t("a stand-in for missing reasoning"))
NEEDS_SIGNATURE = _quirk(t("a stand-in for missing signatures"))
SHORT_IDS = _quirk(t("call ids of nine characters"))
NO_NULL_CONTENT = _quirk(t("empty text beside calls"))
NEWER_LIMIT = _quirk(t("max_completion_tokens for max_tokens"))
NO_SYSTEM = _quirk(t("the instructions as a user's message"))
PLAIN_SCHEMAS = _quirk(t("simplified schemas"))
PLAIN_NAMES = _quirk(t("aliases for unusual names of arguments"))
KEEPS_TOOLS = _quirk(t("the tools even when none may be called"))
SMALLER_LIMIT = _quirk(t("a smaller max_tokens"))
NO_FORCING = _quirk(t("no forced tool_choice"))
TOLD_TO_CALL = _quirk(t("a forced call asked for in words"))


@lru_cache(maxsize=256)
def no(field: str) -> str:
    return _quirk(t("no {field}", field=field))


# A request can do without any of these. The loop checks tool_choice and the answer's schema by itself.
_OPTIONAL_FIELDS = (
    *("stream_options", "reasoning_effort", "max_output_tokens", "cache_control", "top_p", "stop", "stop_sequences"),
    *("reasoning_content", "reasoning_details", "extra_content", "thinking", "effort", "reasoning", "include"),
)
_IS_REFUSED = (
    "(unsupported|not support|unknown|unrecognized|unexpected|extra|forbidden|not (permitted|allowed)"
    '|invalid (value|param)|only .{0,20}(allowed|supported)|deprecated|removed|不支持|"param":")'
)
_ABOUT_A_TOOL = r"function_declarations|function\.parameters|tools.{1,16}(parameters|input_schema)|schema for function"
_ABOUT_FORMAT = r"response_format|json_schema|output_config\.format|text\.format|structured output"

# The quirk, what a refusal says, and what the request must hold. The first row that fits wins.
_SIGNS = [
    (RESPONSES, r"v1/responses|Responses API", '"messages":'),
    (
        NEEDS_REASONING,
        r"reasoning_content.{0,80}(must be passed|missing|required)|missing.{0,9}reasoning_content",
        '"assistant"',
    ),
    (NEEDS_SIGNATURE, r"thought.?signature", '"tool_calls":'),
    (
        SHORT_IDS,
        r"(call|use).?id.{0,200}(length|long|a-z|pattern|unique|duplicate)|ids must be unique|\b3280\b",
        '"assistant"',
    ),
    (NEWER_LIMIT, r"max_completion_tokens|unsupported.{0,40}max_tokens|max_tokens.{0,40}unsupported", '"max_tokens":'),
    (
        NO_SYSTEM,
        r"system (role|message|prompt|instruction)s? (is |are )?not (supported|enabled)|developer instruction",
        '"system"',
    ),
    (KEEPS_TOOLS, r"toolConfig|tools.{0,40}must be (defined|specified)|without .?tools", '"assistant"'),
    (SMALLER_LIMIT, r"max_tokens.{0,40}(>|less than|maximum|range)", '"max_tokens":'),
    (PLAIN_NAMES, r"property (keys?|names?).{0,40}(pattern|match|invalid)", '"tools":'),
    (PLAIN_SCHEMAS, _ABOUT_A_TOOL, '"tools":'),
    (no("response_format"), _ABOUT_FORMAT, '"type":"json_schema"'),
    # Each provider refuses these two in its own words, and often blames thinking, so to name them is enough.
    (no("tool_choice"), r"tool.?choice", '"tool_choice":'),
    (no("temperature"), r"temperature", '"temperature":'),
    *(
        (no(name), rf"{_IS_REFUSED}.{{0,80}}\b{name}\b|\b{name}\b.{{0,80}}{_IS_REFUSED}", f'"{name}":')
        for name in _OPTIONAL_FIELDS
    ),
    (PLAIN_SCHEMAS, r"schema|grammar", '"tools":'),
    (no("response_format"), r"schema|grammar", '"type":"json_schema"'),
    (NO_NULL_CONTENT, r"content.{0,80}(null|none|string|required|missing)", '"content":null'),
]

_learnt: defaultdict[tuple[str, str], set[str]] = defaultdict(set)


def of(base_url: str, model: str) -> set[str]:
    """The quirks learnt of an endpoint.

    They are kept only in this process's memory, so after a restart an endpoint that has changed gets a fresh start.
    """
    return _learnt[base_url, model]


def evident(model: ModelSpec) -> set[str]:
    """The quirks that follow from a model's settings, and so need not be learnt from an error."""
    is_claude_thinking = model.protocol == "anthropic" and model.effort
    return {no("temperature"), NO_FORCING} if is_claude_thinking else set()


def suggested_by(refusal: str, request: str, learnt: Collection[str]) -> str | None:
    refusal = re.sub(r"https?://\S+", "", refusal)
    fitting = (quirk for quirk, sign, held in _SIGNS if held in request and re.search(sign, refusal, re.IGNORECASE))
    return next((quirk for quirk in fitting if quirk not in learnt), None)
