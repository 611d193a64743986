"""How a config field looks in the builder, which draws each kind's form from its JSON Schema."""

from typing import Any, Literal

from pydantic import Field

from tools.base.values import Json

Widget = Literal[
    "template",  # one line, with completion of the names in reach
    "prompt",  # the same, on many lines
    "translated",  # the same, and may be written for each language
    "pairs",  # an object of templates
    "fields",  # the same, where 5 and false keep their types
    "json",  # any value, with templates in its strings
    "duration",  # seconds, or a template that gives them
    "python",
    "schema",
    "model",
    "spare_model",  # may be left unset
    "workflow",
    "tool",
    "tools",
    "tool_choice",
    "knowledge_tool",  # may be left unset
    "knowledge_base",
    "arguments",  # one field for each parameter of the chosen tool
    "cases",
    "conditions",  # a list of them, which must all hold
    "body",  # a loop's nodes, which are drawn on the canvas and not in the form
    "choices",  # lines, or one template that gives a list
    "categories",
    "tables",
    "account",  # whose account a tool connects by OAuth
    "port",  # its value names a port of the node
]


def shown(title: str, hint: str | None = None, *, widget: Widget | None = None, advanced: bool = False) -> Any:
    """For use in Annotated. Without a widget, the field's type chooses one."""
    extra: dict[str, Json] = {"x-widget": widget, "x-advanced": advanced}
    return Field(title=title, description=hint, json_schema_extra={name: on for name, on in extra.items() if on})
