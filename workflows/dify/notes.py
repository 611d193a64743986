"""Dify's notes are rich text, in the JSON of the Lexical editor. Callboard's are plain."""

from tools.base.values import Json, as_text, json_or_text
from workflows.dify.export import Node

_COLORS = {"blue": "blue", "cyan": "blue", "green": "green", "pink": "pink", "violet": "purple"}


def note_of(node: Node) -> dict[str, Json]:
    written = json_or_text(as_text(node.data.get("text") or ""))
    text = _text_in(written.get("root")).strip() if isinstance(written, dict) else as_text(written)
    if node.data.get("showAuthor") and node.data.get("author"):
        text += f"\n\n— {node.data['author']}"
    size = {"width": min(max(round(node.width), 40), 10_000), "height": min(max(round(node.height), 40), 10_000)}
    color = _COLORS.get(as_text(node.data.get("theme")), "yellow")
    return {"text": text, "position": node.position.model_dump(), **size, "color": color}


def _text_in(part: Json) -> str:
    if not isinstance(part, dict):
        return ""
    children = part.get("children")
    text = "".join(map(_text_in, children)) if isinstance(children, list) else as_text(part.get("text") or "")
    match part.get("type"):
        case "link" if part.get("url") not in (None, "", text):
            return f"{text} ({part['url']})"
        case "listitem":
            return f"• {text}\n"
        case "paragraph" | "heading" | "quote" | "linebreak":
            return f"{text}\n"
    return text
