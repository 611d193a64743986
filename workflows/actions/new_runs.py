"""The one constructor of runs. Every way in, and every test or copy of a run, ends here."""

from datetime import datetime
from typing import TypedDict, Unpack
from uuid import UUID

from tools.base.parts import FilePart
from tools.base.values import Json
from tools.masking import Mask
from workflows.actions import masking
from workflows.engine.history import Turn, files_of
from workflows.files import records
from workflows.models import Conversation, Run, Source
from workflows.runtime.store import backlog, handovers, lifecycle, messages, plans, queue, statements


class Fields(TypedDict, total=False):
    """What may be set on a new run. `Run` describes each field."""

    message: str
    files: list[FilePart] | None
    inputs: dict[str, Json]
    user: dict[str, Json]
    user_tokens: str
    tokens_digest: str
    history: list[Turn] | None
    origin: Json
    as_of: datetime | None
    idempotency: str | None
    digest: str | None
    address: str
    budget: int | None
    spender: str
    is_restored: bool


def create(
    source: Source,
    release_id: UUID,
    conversation: Conversation,
    *,
    backlog_of: int | None = None,
    **fields: Unpack[Fields],
) -> Run:
    """Saves and queues the conversation's next run. Call it in a transaction.

    The conversation is either new and unsaved, or locked. It moves to the run's release, whose mask is applied here.

    With `backlog_of`, a workflow's id, the run shares the queue fairly with other users' runs, and this raises TooMany
    if there is no room for it.
    """
    if mask := plans.of_release(release_id).mask:
        fields = _masked(mask, fields)
    conversation.runs_started, conversation.release_id = conversation.runs_started + 1, release_id
    run = Run(
        source=source, conversation=conversation, number=conversation.runs_started, release_id=release_id, **fields
    )
    is_for_staff = conversation.with_staff and run.policy.joins_history
    if run.number == 1:
        statements.insert(conversation)
    else:
        statements.update(conversation, "runs_started", "release")
        if run.policy.sends_writes and not is_for_staff:
            lifecycle.drop_approvals(conversation)
    priority = backlog.join(backlog_of, run) if backlog_of and not is_for_staff else queue.FIRST
    lifecycle.enqueue(run, dispatch=not is_for_staff, priority=priority)
    if files := [*(run.files or []), *files_of(run.history)]:
        records.link(conversation.id, {part["id"] for part in files})
    if run.policy.joins_history:
        messages.add_opening(run)
    if is_for_staff:
        handovers.take_message(run)
    return run


def _masked(mask: Mask, fields: Fields) -> Fields:
    """`user` is left as it is: the host vouches for it, and it is how a tool gets a private value."""
    digest = fields.get("digest")
    masked: Fields = {
        "message": mask(fields.get("message", "")),
        "files": masking.files(mask, fields.get("files") or []) or None,
        "inputs": mask(fields.get("inputs", {})),
        "history": masking.history(mask, fields.get("history")),
        "digest": digest and masking.keyed(digest),
    }
    return fields | masked


def copy_of(run: Run, *names: str) -> Fields:
    """The run's message, files, inputs and user, and the other fields that are named, to start a new run with."""
    return {name: getattr(run, name) for name in ("message", "files", "inputs", "user", *names)}  # type: ignore[return-value]
