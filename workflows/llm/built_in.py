"""Tools that the loop answers itself. A node's own tool of the same name takes their place."""

from tools.base.values import Json
from tools.contract import ToolSpec
from tools.kinds.code import CodeTool
from workflows.engine.handoffs import MAX_REASON

MAX_CHOICES = 8


def _built_in(name: str, description: str, *required: str, **properties: Json) -> ToolSpec:
    parameters = {"type": "object", "properties": properties, "required": list(required)}
    never_run = {"code": "def main(**arguments): return None"}
    return ToolSpec(
        name=name, description=description, parameters=parameters, kind=CodeTool.kind, effect="read", config=never_run
    )


SEARCH_TOOLS = _built_in(
    "search_tools",
    "Find more tools. Use it when none of your tools fits the request.",
    "query",
    query={"type": "string", "description": "Keywords, in the language of your tools."},
)
ASK_USER = _built_in(
    "ask_user",
    "Ask the user, and wait for their answer. Use it instead of guessing when something is missing or unclear.",
    "question",
    question={"type": "string", "pattern": "\\S", "maxLength": 2000},
    choices={
        "type": "array",
        "items": {"type": "string", "pattern": "\\S", "maxLength": 200},
        "maxItems": MAX_CHOICES,
        "description": "Answers to pick from, if there are only a few.",
    },
)
SET_REMINDER = _built_in(
    "set_reminder",
    "Send the user a message in this chat at a later time. Give either at or in_minutes.",
    "message",
    message={
        "type": "string",
        "pattern": "\\S",
        "maxLength": 1000,
        "description": "The exact words that they will read then, in their language.",
    },
    at={"type": "string", "maxLength": 40, "description": "The user's local date and time, as YYYY-MM-DD HH:MM."},
    in_minutes={"type": "number", "minimum": 0, "description": "How long from now."},
)
LIST_REMINDERS = _built_in("list_reminders", "List the user's reminders that are still to come, with their ids.")
CANCEL_REMINDER = _built_in(
    "cancel_reminder", "Cancel one of the user's reminders.", "id", id={"type": "string", "maxLength": 40}
)
HAND_OVER = _built_in(
    "hand_over",
    "Hand this conversation to a person on the staff. Use it when the user's latest message asks for a person, or "
    "when you cannot help with it.",
    "reason",
    reason={"type": "string", "maxLength": MAX_REASON, "description": "What the user needs, in a sentence for staff."},
)
REMINDERS = (SET_REMINDER, LIST_REMINDERS, CANCEL_REMINDER)
ALL = (SEARCH_TOOLS, ASK_USER, HAND_OVER, *REMINDERS)
