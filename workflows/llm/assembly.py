"""Puts a streamed reply together. Calls are read only after the stream has ended, and never completed by guesswork."""

import json
import re
import secrets
from collections.abc import Callable, Collection
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import pairwise

from tools.values import Json, NotJson, clean, clean_text, parse
from workflows.engine.history import Call
from workflows.llm.prompt import ModelFault, Reply
from workflows.llm.visible_text import VisibleText

MAX_ID = 40  # OpenAI refuses a longer one when it comes back
MAX_CALLS = 500  # the loop runs far fewer, and answers the rest

_REASONING_FIELDS = ("reasoning_content", "reasoning")
_FENCED = re.compile(r"```\w*\n(.*)```", re.DOTALL)


@dataclass
class _Draft:
    """The fragments of one call."""

    id: str
    names: list[str] = field(default_factory=list)
    fragments: list[str] = field(default_factory=list)
    provider_state: dict[str, Json] = field(default_factory=dict)

    def is_followed_by(self, call_id: str, name: str, offered: Collection[str]) -> bool:
        """Whether a named fragment in this call's place opens the next call. An id alone may change midway."""
        if not self.names:
            return False
        if call_id and self.id:
            return call_id != self.id
        if self.id or name not in offered:
            return False
        try:  # with no ids at all, a call is over when its arguments are whole
            return isinstance(parse("".join(self.fragments)), dict)
        except NotJson:
            return False


class Assembler:
    def __init__(self, offered: Collection[str], on_text: Callable[[str], None]) -> None:
        self.ended = False
        self._offered = offered
        self._text = VisibleText(on_text)
        self._drafts: list[_Draft] = []
        self._by_index: dict[Json, _Draft] = {}
        self._by_id: dict[tuple[Json, str], _Draft] = {}
        self._reasoning: dict[str, list[str]] = {}
        self._details: dict[Json, dict[str, Json]] = {}
        self._finish_reason = ""
        self._usage: Json = None

    def add(self, chunk: dict[str, Json]) -> None:
        try:
            self._usage = clean(chunk["usage"]) if chunk.get("usage") else self._usage
            for choice in (chunk.get("choices") or [])[:1]:
                self._add_delta(choice.get("delta") or choice.get("message") or {})
                if choice.get("finish_reason"):
                    self._finish_reason, self.ended = choice["finish_reason"], True
        except (AttributeError, LookupError, TypeError, NotJson):
            raise ModelFault("its reply does not follow the Chat Completions format.") from None

    def _add_delta(self, delta: dict[str, Json]) -> None:
        content = delta.get("content") or delta.get("refusal") or ""
        if isinstance(content, list):
            content = "".join(part["text"] for part in content if part.get("type") == "text")
        self._text.add(content)
        for name in _REASONING_FIELDS:
            if isinstance(delta.get(name), str):
                self._reasoning.setdefault(name, []).append(delta[name])
        for detail in delta.get("reasoning_details") or []:
            self._add_detail(clean(detail))
        for fragment in delta.get("tool_calls") or []:
            self._add_fragment(fragment)

    def _add_detail(self, detail: dict[str, Json]) -> None:
        place = len(self._details) if "data" in detail else (detail.get("index"), detail.get("type"))
        merged = self._details.setdefault(place, {})
        for name, value in detail.items():
            if value is not None:
                merged[name] = merged.get(name, "") + value if name in ("text", "summary") else value

    def _add_fragment(self, fragment: dict[str, Json]) -> None:
        function, index = fragment.get("function") or {}, fragment.get("index")
        call_id, name = str(fragment.get("id") or ""), str(function.get("name") or "")
        draft = self._by_id.get((index, call_id)) or self._by_index.get(index)
        if not draft or (name and draft.is_followed_by(call_id, name, self._offered)):
            draft = _Draft(call_id)
            self._drafts.append(draft)
            if len(self._drafts) > MAX_CALLS:
                raise ModelFault(f"it made more than {MAX_CALLS} calls in one reply.", "none")
        if call_id:
            self._by_id[index, call_id] = draft
        self._by_index[index] = draft
        draft.id = draft.id or call_id
        if name:
            draft.names.append(name)
        arguments = function.get("arguments")
        if arguments not in (None, ""):
            draft.fragments.append(arguments if isinstance(arguments, str) else json.dumps(arguments))
        if fragment.get("extra_content"):
            draft.provider_state["extra_content"] = clean(fragment["extra_content"])

    def reply(self, source: str) -> Reply:
        if not self.ended:
            raise ModelFault("its reply broke off before the end.")
        if self._finish_reason == "error":
            raise ModelFault("it ended its reply with an error.")
        text, calls = self._text.finish(), self._calls()
        if not calls and not text:
            raise ModelFault(f"its reply was empty (finish_reason: {self._finish_reason or 'none'}).")
        if not calls and self._offered and text.startswith("<tool_call>"):
            raise ModelFault("it wrote a tool call as text, so its server may lack support for tools.")
        state: dict[str, Json] = {name: clean_text("".join(parts)) for name, parts in self._reasoning.items()}
        summaries = "".join(str(each.get("text") or each.get("summary") or "") for each in self._details.values())
        reasoning = next(filter(None, [*state.values(), summaries, self._text.reasoning]), "")
        if self._details:
            state["reasoning_details"] = list(self._details.values())
        return {
            "text": text,
            "calls": calls,
            "reasoning": reasoning,
            "provider_state": state,
            "source": source,
            "usage": self._usage,
        }

    def _calls(self) -> list[Call]:
        calls: list[Call] = []
        taken = {""}
        for draft in self._drafts:
            usable = draft.id not in taken and len(draft.id) <= MAX_ID
            call_id = clean_text(draft.id) if usable else secrets.token_hex(5)[:9]  # Mistral wants nine characters
            taken.add(call_id)
            call: Call = {"id": call_id, "name": self._name(draft), "arguments": {}}
            try:
                call["arguments"] = _arguments(draft.fragments, was_cut=self._finish_reason == "length")
            except NotJson as error:
                call["unreadable"] = f"Its arguments are cut off or not valid JSON: {error}."
            if draft.provider_state:
                call["provider_state"] = draft.provider_state
            calls.append(call)
        return calls

    def _name(self, draft: _Draft) -> str:
        """A name comes whole, repeated or in pieces. Only an exact match with an offered tool counts."""
        whole = draft.names[0] if len(set(draft.names)) == 1 else "".join(draft.names)
        bare = whole.partition("<|")[0].removeprefix("functions.")
        known = (name for name in (whole, "".join(draft.names), bare) if name in self._offered)
        return next(known, None) or re.sub(r"[^\w-]", "_", bare, flags=re.ASCII)[:64] or "unnamed"


def unfenced(text: str) -> str:
    fenced = _FENCED.fullmatch(text.strip())
    return fenced[1] if fenced else text


def _arguments(fragments: list[str], *, was_cut: bool) -> Json:
    joined = "".join(fragments)
    if not joined.strip():
        if was_cut:
            raise NotJson("the reply reached its length limit")
        return {}
    try:
        value = parse(unfenced(joined))
    except NotJson:
        if not _ends_with_the_whole(fragments):
            raise
        value = parse(fragments[-1])
    if isinstance(value, str):  # encoded twice
        with suppress(NotJson):
            return parse(value)
    return {} if value is None else value


def _ends_with_the_whole(fragments: list[str]) -> bool:
    """Some servers send all that they have so far in each fragment, or send everything again at the end."""
    cumulative = all(later.startswith(earlier) for earlier, later in pairwise(fragments))
    return len(fragments) > 1 and (cumulative or "".join(fragments[:-1]) == fragments[-1])
