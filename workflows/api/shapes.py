"""What the REST API answers with, for its OpenAPI document."""

from datetime import datetime
from typing import Any, Literal, NotRequired
from uuid import UUID

from typing_extensions import TypedDict


class Pending(TypedDict):
    id: UUID
    kind: Literal["approval", "unknown_outcome", "question", "connection", "timer", "handoff"]
    by: NotRequired[Literal["staff"]]
    tool: NotRequired[str]
    arguments: NotRequired[dict[str, Any]]
    reason: NotRequired[str]
    question: NotRequired[str]
    choices: NotRequired[list[str]]
    form: NotRequired[dict[str, Any]]
    service: NotRequired[str]
    until: NotRequired[str]
    event: NotRequired[str]


class Write(TypedDict):
    tool: str
    title: str


class Citation(TypedDict):
    number: int
    document: str
    page: int | None
    text: str
    link: NotRequired[str]


class File(TypedDict):
    id: str
    name: str
    type: str
    size: int


class Run(TypedDict):
    id: UUID
    conversation_id: UUID
    status: Literal["queued", "running", "waiting", "succeeded", "failed", "cancelled"]
    answer: str
    citations: list[Citation]
    output: Any
    error: str | None
    writes: list[Write]
    files: list[File]  # those that its tools answered with
    pending: list[Pending]


class ListedRun(Run):
    source: str
    trigger: str | None  # the name of the schedule or webhook that started it
    created_at: datetime


class RunPage(TypedDict):
    runs: list[ListedRun]
    next: str | None  # the cursor of the next page, if there is one


class Message(TypedDict):
    author: Literal["user", "assistant", "staff"]
    text: str
    parts: list[dict[str, Any]]
    run_id: UUID | None
    created_at: str
    name: NotRequired[str]  # of the member of staff


_Owner = TypedDict("_Owner", {"with": Literal["assistant", "staff"]})


class ListedConversation(_Owner):
    id: UUID
    workflow: str
    user_id: str | None
    conversation_key: str | None
    created_at: str


class Conversation(ListedConversation):
    messages: list[Message]


class ConversationPage(TypedDict):
    conversations: list[ListedConversation]
    next: str | None


class PostedEvent(TypedDict):
    id: int
    name: str


class ImportedWorkflow(TypedDict):
    slug: str
    release: int | None
    chat: str | None
    problems: list[str]


class Imported(TypedDict):
    models: list[str]
    knowledge: list[str]
    tools: list[str]
    workflows: list[ImportedWorkflow]
    unset_secrets: list[str]
    unset_variables: list[str]
    diff: NotRequired[str]  # of a dry run; empty if nothing would change
    kept_secrets: dict[str, list[str]]  # for a key that was written out anew, the workflows that keep the old one


REFUSAL = {
    "description": "A refusal. Nothing was changed.",
    "content": {
        "application/json": {
            "schema": {"type": "object", "properties": {"error": {"type": "string"}}, "required": ["error"]}
        }
    },
}
BUNDLE_BODY = {
    "requestBody": {
        "required": True,
        "content": {
            "application/json": {"schema": {"type": "object"}},
            "application/yaml": {"schema": {"type": "object"}},
        },
    }
}
_BYTES = {"application/octet-stream": {"schema": {"type": "string", "format": "binary"}}}
FILE_BODY = {"requestBody": {"required": True, "content": _BYTES}}
FILE_CONTENT = {"responses": {200: {"description": "The file's bytes.", "content": _BYTES}}}
EVENT_STREAM = {"responses": {200: {"description": "Events.", "content": {"text/event-stream": {}}}}}
