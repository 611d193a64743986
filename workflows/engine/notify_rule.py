"""One entry of a workflow's `notify`: when to tell someone, through which tool, and in what words."""

from collections.abc import Collection, Iterator, Mapping
from typing import Annotated, Literal

from pydantic import BeforeValidator, Field

from tools.base.definition import Definition
from tools.base.phrases import t
from tools.base.values import Json
from tools.contract import ToolSpec
from tools.templating import templates

EventType = Literal["staff_approval", "unknown_outcome", "handoff", "message", "failed", "finished"]

KINDS = ("http", "email", "group_chat")  # of the tools that can carry a notification
# A notification may be sent twice, for no user and with nobody asked, so it could keep none of these.
GUARDS = ("once_per", "facts", "only_for")
EVENT_FIELDS = (
    *("type", "time", "summary", "link", "workflow", "run_id", "conversation_id"),
    *("tool", "title", "arguments", "error", "answer", "output"),
    *("conversation_key", "author", "name", "text"),
)


class NotifyRule(Definition):
    """A draft may hold one that is unfinished, so `problems` finds what is missing."""

    when: Annotated[list[EventType], BeforeValidator(lambda given: [given] if isinstance(given, str) else given)] = []
    tool: str = Field(default="", max_length=128)
    arguments: dict[str, Json] | str = {}
    language: str = Field(default="", max_length=35)  # of the event's summary, title and error

    def problems(self, tools: Mapping[str, ToolSpec], inputs: Collection[str] | None) -> Iterator[str]:
        if not self.when:
            yield t("choose when it is sent")
        names = {"event": EVENT_FIELDS, "inputs": inputs, "message": None, "user": None, "now": None}
        names["conversation"] = ("id", "link")
        names["env"] = None
        yield from templates.problems(self.arguments, names)
        if not self.tool:
            yield t("choose the tool that sends it")
        elif not (tool := tools.get(self.tool)):
            yield t("there is no tool {name}: choose another, or define it", name=self.tool)
        elif tool.kind not in KINDS:
            yield t("{tool} cannot send it: choose an HTTP, email or group chat tool", tool=tool.name)
        elif guard := guard_of(tool):
            yield t("{tool} has {guard}, which a notification would get around", tool=tool.name, guard=guard)


def guard_of(tool: ToolSpec) -> str | None:
    """The setting that keeps a tool of the right kind from carrying notifications, if it has one."""
    return "confirm: staff" if tool.confirm == "staff" else next((each for each in GUARDS if getattr(tool, each)), None)
