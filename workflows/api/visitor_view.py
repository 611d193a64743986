"""What a visitor may see of a conversation: lists of allowed fields, so that anything new is hidden until added."""

from tools.base.values import Json
from workflows.engine.transcript import Event
from workflows.models import Message

_EVENT_FIELDS = {
    "run.started": (),
    "text.delta": ("message_id", "text", "joins"),
    "text.form": ("message_id", "form"),
    "text.citations": ("message_id", "citations"),
    "text.reset": ("message_id",),
    "tool.started": ("call_id", "label", "title", "writes", "hidden"),
    "tool.waiting": ("call_id",),
    "tool.finished": ("call_id", "ok", "files"),
    "approval.requested": ("id", "title", "fields", "facts", "by"),
    "approval.decided": ("id", "decision", "title", "fields"),
    "question.asked": ("id", "question", "choices", "form"),
    "question.answered": ("id", "fields"),
    "connection.requested": ("id", "service"),
    "connection.decided": ("id", "decision"),
    "tool.withdrawn": ("call_id",),
    "notice": ("text", "progress"),
    "run.finished": ("status",),
}
_ITEM_FIELDS = (
    "id",
    "kind",
    "state",
    "text",
    "joins",
    "form",
    "citations",
    "label",
    "writes",
    "hidden",
    "files",
    "title",
    "fields",
    "facts",
    "by",
    "progress",
    "question",
    "choices",
    "service",
    "place",
)


def transcript(full: Json) -> dict[str, Json]:
    return {"items": [_only(_ITEM_FIELDS, item) for item in full["items"]]} | _only(("place",), full)


def message(row: Message) -> dict[str, Json]:
    shown = {"id": str(row.pk), "author": row.author, "place": [row.turn, row.revision], "parts": row.parts}
    return shown | _only(("name", "handover", "asked_in"), row.details or {})


def event(full: Event) -> Event | None:
    kind = full["type"]
    if kind == "run.snapshot":
        return {"type": kind} | transcript(full)
    if kind == "run.waiting":
        return {
            "type": kind,
            "pending": [{"id": each["id"]} for each in full["pending"] if each["kind"] != "unknown_outcome"],
        }
    if kind in _EVENT_FIELDS:
        return {"type": kind} | _only(_EVENT_FIELDS[kind], full)
    return None


def _only(names: tuple[str, ...], full: dict[str, Json]) -> dict[str, Json]:
    """Keeps only the allowed fields.

    A hidden tool card is sent without its label and title, because the chat still needs the card to tell whether a
    write took effect.
    """
    blanks = {"label": "", "title": ""} if full.get("hidden") else {}
    return {name: full[name] for name in names if name in full} | blanks
