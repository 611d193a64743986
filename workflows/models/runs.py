import uuid
from datetime import UTC, datetime
from typing import Any, cast

from django.db import models
from django.utils import timezone

from tools.base.errors import ErrorCode
from tools.contract import ToolResult
from tools.fields import JsonText, MessageText
from workflows.engine.steps import StepKey, StepKind
from workflows.models.core import ApiKey, Release
from workflows.models.quick import QuickToMake
from workflows.models.sources import POLICIES, Policy, Source


class Conversation(QuickToMake):
    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    release = models.ForeignKey(Release, models.CASCADE, related_name="conversations")  # for its next run
    user_id = models.CharField(max_length=256, db_index=True)
    key = models.ForeignKey(ApiKey, models.PROTECT, null=True, related_name="conversations")
    tester = models.PositiveBigIntegerField(null=True)  # the person who is testing a draft
    runs_started = models.PositiveIntegerField(default=0)
    revision = models.PositiveIntegerField(default=0)  # counts changes to its messages, to spot a stale session
    with_staff = models.BooleanField(default=False)  # whether it has an open Handover
    # The caller's own name for it, and a hash of that with the key, the workflow and the user that it belongs to.
    conversation_key = models.CharField(max_length=255, default="")
    key_digest = models.CharField(max_length=64, null=True)
    created_at = models.DateTimeField(auto_now_add=True, db_index=True)

    class Meta:
        constraints = (
            models.UniqueConstraint(
                fields=["key_digest"], condition=models.Q(key_digest__isnull=False), name="one_conversation_per_key"
            ),
        )


class Status(models.TextChoices):
    QUEUED = "queued"
    RUNNING = "running"
    WAITING = "waiting"
    SUCCEEDED = "succeeded"
    FAILED = "failed"
    CANCELLED = "cancelled"


MOVING = (Status.QUEUED, Status.RUNNING)
FINISHED = (Status.SUCCEEDED, Status.FAILED, Status.CANCELLED)
# Means that `due_at` is set. It is a comparison because SQLite uses no index for "is not null".
IS_DUE = models.Q(due_at__gt=datetime(2000, 1, 1, tzinfo=UTC))
# Few runs meet these, and each has an index. SQLite uses such an index only if a query repeats its condition.
HAS_NOT_SUCCEEDED = ~models.Q(status=Status.SUCCEEDED.value)
IS_NOT_LIVE = ~models.Q(source=Source.LIVE.value)


class Run(QuickToMake):
    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    conversation = models.ForeignKey(Conversation, models.CASCADE, related_name="runs", db_index=False)
    number = models.PositiveIntegerField()
    release = models.ForeignKey(Release, models.CASCADE, related_name="runs")
    idempotency = models.CharField(max_length=64, null=True, unique=True)
    source = models.CharField(max_length=16)  # a `Source`. It has no choices, so that a new one needs no migration.
    # What only its source has. For a node test: the `node`, the earlier `run`, and the nodes `before` that node.
    origin = JsonText()

    message = models.TextField()
    files = JsonText()  # a FilePart for each file that came with the message, or null for none
    inputs = JsonText()
    user = JsonText()  # with blanks in place of their credentials
    user_tokens = models.TextField(default="")  # the whole user, encrypted, if they have credentials that it may need
    tokens_digest = models.CharField(max_length=64, default="")  # tells apart users who have credentials but no id
    address = models.CharField(max_length=64, default="")  # a keyed hash of an anonymous visitor's network address
    budget = models.PositiveBigIntegerField(null=True)  # the workflow's daily tokens, where they bind this run
    spender = models.CharField(max_length=64, default="")  # the visitor whose share of that budget it uses
    history = JsonText()  # earlier turns, where the caller brings its own
    as_of = models.DateTimeField(null=True)  # the time that a test case pretends it is
    # A hash of the request, by which a client's automatic retry is recognised.
    digest = models.CharField(max_length=64, null=True, db_index=True)

    status = models.CharField(max_length=16, choices=Status, default=Status.QUEUED)
    # The status that the run will end in, once none of its calls has an unknown outcome.
    ending = models.CharField(max_length=16, default="")
    # Set if staff took the conversation while the run was under way: the keys of the steps that it had committed.
    heard = JsonText()
    # Rises each time that the run changes hands. A worker's write under an older number is refused.
    fence = models.PositiveIntegerField(default=0)
    due_at = models.DateTimeField(null=True)  # when the sweeper steps in
    recoveries = models.PositiveIntegerField(default=0)  # workers lost since its last recorded step
    # Whether the run was restored from a backup. If so, it may have made writes after the backup was taken.
    is_restored = models.BooleanField(default=False)

    output = JsonText()
    error = MessageText(default="")
    error_code = models.CharField(max_length=32, null=True)  # an ErrorCode
    has_failed_calls = models.BooleanField(default=False)  # updated whenever the run ends or begins to wait
    # Each finished node's port, output and seconds. Under the key of a round that has not finished, its `nodes`.
    outcomes = JsonText()
    variables = JsonText()  # those that it set, for the rest of its conversation
    transcript = JsonText()
    last_event = models.CharField(max_length=32, default="0-0")  # how far the saved transcript goes

    rating = models.CharField(max_length=8, null=True)
    comment = models.TextField(default="")

    created_at = models.DateTimeField(default=timezone.now, db_index=True)
    finished_at = models.DateTimeField(null=True)

    class Meta:
        constraints = (models.UniqueConstraint(fields=["conversation", "number"], name="one_run_per_number"),)
        indexes = (
            # The status comes first, so that finding the few queued runs does not go through all the sleeping ones.
            models.Index(fields=["status", "due_at"], condition=models.Q(due_at__isnull=False), name="due_runs"),
            models.Index(fields=["created_at"], condition=models.Q(has_failed_calls=True), name="failed_calls"),
            models.Index(fields=["created_at"], condition=HAS_NOT_SUCCEEDED, name="unsuccessful_runs"),
            models.Index(fields=["created_at"], condition=IS_NOT_LIVE, name="runs_of_other_sources"),
        )

    @property
    def policy(self) -> Policy:
        return POLICIES[self.source]

    @property
    def was_for_staff(self) -> bool:
        """Whether it succeeded without playing a node, as staff had its conversation."""
        return self.status == Status.SUCCEEDED and not (self.transcript or {}).get("nodes")


class StepKeyField(models.TextField):
    def from_db_value(self, text: str, *_: object) -> StepKey:
        return StepKey(text)

    def deconstruct(self) -> Any:
        """To migrations this is plain text, so that they need none of the product's code."""
        name, _, args, options = super().deconstruct()
        return name, "django.db.models.TextField", args, options


class Audience(models.TextChoices):
    """Who is to decide a wait."""

    USER = "user"
    STAFF = "staff"
    SYSTEM = "system"  # no person: a time or an event


class Step(QuickToMake):
    """A row of the journal. An unfinished row is a wait, or a call that is being sent."""

    NOBODY = "nobody"  # who decides a wait that was left unanswered

    id = models.UUIDField(primary_key=True)  # made from the run and the key, so a step can exist only once
    run = models.ForeignKey(Run, models.CASCADE, related_name="steps", db_index=False)
    key = cast(StepKey, StepKeyField())
    kind = models.CharField(max_length=32)  # a StepKind
    # Set, to the run's fence at the time, on a step that was interrupted or that a resume does again. Such a step is
    # kept for the trace, and no replay sees it.
    superseded = models.PositiveIntegerField(null=True)
    # True on a step of a loop's finished round, which no replay loads. Otherwise null, which SQLite finds by index.
    folded = models.BooleanField(null=True)
    request = JsonText(keeps_phrases=True)
    result = JsonText(keeps_phrases=True)
    error = MessageText(default="")
    error_code = models.CharField(max_length=32, null=True)  # an ErrorCode, also for an error that is in the result
    raw = models.BinaryField(null=True)  # a model's reply as it came, compressed
    # Held by a write that is not settled yet, so that an equal write by the same user has to wait.
    lock = models.CharField(max_length=64, null=True, unique=True)
    started_at = models.DateTimeField(default=timezone.now)
    finished_at = models.DateTimeField(null=True)

    # Only a wait has these. workflows/runtime/store/waits.py explains them.
    audience = models.CharField(max_length=16, choices=Audience, null=True)
    wake_at = models.DateTimeField(null=True)
    on_wake = models.CharField(max_length=32, null=True)
    event = models.CharField(max_length=255, null=True)  # the name of the event that ends a timer early

    class Meta:
        indexes = (
            models.Index(fields=["started_at"], condition=models.Q(finished_at=None), name="unfinished_steps"),
            models.Index(fields=["run", "folded"], name="steps_to_replay"),
            # The Inbox has its own, as sleeping runs can hold far more unfinished steps than staff do.
            models.Index(
                fields=["audience", "started_at"],
                condition=models.Q(finished_at=None, audience=Audience.STAFF.value),
                name="waits_for_staff",
            ),
            models.Index(
                fields=["event"], condition=models.Q(finished_at=None, event__isnull=False), name="awaited_events"
            ),
        )

    @property
    def is_a_wait(self) -> bool:
        return self.audience is not None

    @property
    def tool_result(self) -> ToolResult:
        return ToolResult(**self.result, code=ErrorCode(self.error_code) if self.error_code else None)

    @property
    def reached_the_gate(self) -> bool:
        """For a tool step. False for a call that the loop answered itself, such as one to a tool that is not there."""
        return "now" in self.request

    @property
    def was_sent(self) -> bool:
        return self.kind == StepKind.TOOL and self.reached_the_gate and not self.request.get("refused")

    @property
    def was_left_unanswered(self) -> bool:
        """Whether this wait was closed with no answer. One that a resume has superseded does not count."""
        return self.is_a_wait and not self.superseded and self.result == {"decision": "reject", "by": self.NOBODY}


class DailyTokens(models.Model):
    slug = models.CharField(max_length=64)
    day = models.DateField()
    spender = models.CharField(max_length=64, default="")  # a hash that stands for one visitor; blank for the total
    tokens = models.PositiveBigIntegerField(default=0)

    class Meta:
        constraints = (models.UniqueConstraint(fields=["slug", "day", "spender"], name="one_count_per_spender"),)


class RequestPart(models.Model):
    """One message sent to a model, linked to the one before it. Requests share the messages that they begin with."""

    digest = models.CharField(max_length=64, primary_key=True)
    conversation = models.ForeignKey(Conversation, models.CASCADE, related_name="request_parts")
    previous = models.CharField(max_length=64)
    body = JsonText()
