"""Folds a run's events into what the user sees. frontend/chat/transcript.ts does the same in the browser."""

from collections.abc import Container, Iterable

from tools.base.values import Json
from workflows.engine.steps import StepKey

Event = dict[str, Json]

OLD_READS_KEPT = 50
_TOOL_UNDER_WAY = ("running", "waiting")


def _joined(messages: Iterable[dict[str, Json]]) -> str:
    return "".join(
        ("\n\n" if number and not each.get("joins") else "") + each["text"] for number, each in enumerate(messages)
    )


class Transcript:
    """The state of each node, and the messages and cards in the order that they appeared."""

    def __init__(self, saved: Json = None) -> None:
        self._restore(saved or {"nodes": {}, "items": []})

    def _restore(self, saved: Json) -> None:
        self.nodes: dict[str, str] = dict(saved["nodes"])
        self.items: dict[str, dict[str, Json]] = {item["id"]: dict(item) for item in saved["items"]}
        # Only a run that went on after later messages has a place. It is that of each item without a place of its own.
        self.place: list[int] | None = saved.get("place")

    def saved(self) -> dict[str, Json]:
        """A copy that later events leave alone, as they replace an item's fields and never change what is in them."""
        place = {"place": self.place} if self.place else {}
        return {"nodes": dict(self.nodes), "items": [dict(item) for item in self.items.values()], **place}

    def move_on(self, old: list[int], new: list[int]) -> None:
        """Has the run go on at a new place in its conversation. The cards that are not settled go with it."""
        for item in self.items.values():
            if item.get("state") not in ("open", *_TOOL_UNDER_WAY):
                item.setdefault("place", old)
        self.place = new

    def drop_old_reads(self, replayed: Container[str]) -> None:
        """Keeps only the latest cards of reads that are no longer replayed, as a loop that polls makes thousands."""
        cards = (item for item in self.items.values() if item["kind"] == "tool" and item["id"] not in replayed)
        settled = (card for card in cards if card["state"] not in _TOOL_UNDER_WAY)
        reads = [card["id"] for card in settled if not card.get("writes") and not card.get("files")]
        for card_id in reads[:-OLD_READS_KEPT]:
            del self.items[card_id]

    def snapshot(self) -> Event:
        return {"type": "run.snapshot", **self.saved()}

    def text_of(self, message_id: str) -> str:
        return str(self.items.get(message_id, {}).get("text", ""))

    @property
    def answer(self) -> str:
        return _joined(item for item in self.items.values() if item["kind"] == "message")

    @property
    def citations(self) -> list[dict[str, Json]]:
        """The passages that the answer cites, each once, by number."""
        cited = {each["number"]: each for item in self.items.values() for each in item.get("citations", ())}
        return [cited[number] for number in sorted(cited)]

    @property
    def settled_answer(self) -> str:
        """The part of the answer that can only grow at its end: up to the first message that may still be written."""
        messages, items = [], list(self.items.values())
        for number, item in enumerate(items):
            if item["kind"] == "message":
                messages.append(item)
                speaker = StepKey(item["id"]).speaker
                has_moved_on = any(speaker.contains(later["id"]) for later in items[number + 1 :])
                if self.nodes.get(speaker.top_node) == "running" and not has_moved_on:
                    break
        return _joined(messages)

    def apply(self, event: Event) -> bool:
        """Applies an event, and returns whether it changed anything.

        A replayed run repeats its events, and only those that change something are sent out.
        """
        match event["type"]:
            case "run.snapshot":
                self._restore(event)
            case "node.started":
                return event["node"] not in self.nodes and self._mark(event["node"], "running")
            case "node.finished":
                return self._mark(event["node"], "failed" if event.get("error") else "done")
            case "text.delta":
                if self._add(event["message_id"], "message", text="") and event.get("joins"):
                    self.items[event["message_id"]]["joins"] = True
                self.items[event["message_id"]]["text"] += event["text"]
            case "text.form":
                return self._add(event["message_id"], "message", text="", form=event["form"])
            case "text.citations":
                return self._cite(event["message_id"], event["citations"])
            case "text.reset":
                return self.items.pop(event["message_id"], None) is not None
            case "notice":
                self._replace_the_notice(event)
            case "run.waiting" | "run.finished":
                self._come_to_rest(event)
            case _:
                return self._apply_to_a_card(event)
        return True

    def _apply_to_a_card(self, event: Event) -> bool:
        fields = {name: value for name, value in event.items() if name != "type"}
        match event["type"]:
            case "tool.started":
                return self._add(fields.pop("call_id"), "tool", state="running", **fields)
            case "tool.waiting":
                return self._move(event["call_id"], ("running",), "waiting")
            case "tool.finished":
                files = {"files": event["files"]} if "files" in event else {}
                state = "unsent" if event.get("sent") is False else "done" if event["ok"] else "failed"
                return self._move(event["call_id"], _TOOL_UNDER_WAY, state, **files)
            case "tool.withdrawn":
                return self.items.pop(event["call_id"], None) is not None
            case "connection.decided":
                return self._move(event["id"], ("open",), "rejected" if event["decision"] == "reject" else "connected")
            case "approval.requested" | "question.asked" | "connection.requested":
                return self._add(fields.pop("id"), event["type"].partition(".")[0], state="open", **fields)
            case "question.answered":
                state = "rejected" if event["fields"] is None else "answered"
                return self._move(event["id"], ("open",), state, fields=event["fields"] or [])
            case "approval.decided":
                state = "approved" if event["decision"] == "approve" else "rejected"
                amended = {name: event[name] for name in ("title", "fields") if name in event}
                return self._move(event["id"], ("open",), state, **amended)
        return True

    def _replace_the_notice(self, event: Event) -> None:
        self.items.pop("notice", None)
        if event["text"]:
            self._add("notice", "notice", text=event["text"], progress=event["progress"])

    def _come_to_rest(self, event: Event) -> None:
        self.items.pop("notice", None)
        pending = {entry["id"] for entry in event.get("pending", [])}
        for item_id in self.items.keys() - pending:
            self._move(item_id, ("open",), "dropped")
            self._move(item_id, ("running",), "waiting" if event["type"] == "run.waiting" else "stopped")
            if event["type"] == "run.finished":
                self._move(item_id, ("waiting",), "stopped")

    def _cite(self, message_id: str, citations: list[Json]) -> bool:
        if message_id not in self.items or "citations" in self.items[message_id]:
            return False
        self.items[message_id]["citations"] = citations
        return True

    def _mark(self, node_id: str, state: str) -> bool:
        is_news, self.nodes[node_id] = self.nodes.get(node_id) != state, state
        return is_news

    def _add(self, item_id: str, kind: str, **fields: Json) -> bool:
        if item_id in self.items:
            return False
        self.items[item_id] = {"id": item_id, "kind": kind, **fields}
        return True

    def _move(self, item_id: str, before: tuple[str, ...], after: str, **fields: Json) -> bool:
        if self.items.get(item_id, {}).get("state") not in before:
            return False
        self.items[item_id] |= {"state": after, **fields}
        return True
