import uuid

from django.db import models
from django.utils import timezone

from tools.fields import JsonText, MessageText
from workflows.models.core import Release, Workflow
from workflows.models.runs import Run


class Sheet(models.Model):
    """A spreadsheet that is run, row by row, on one release."""

    class State(models.TextChoices):
        RUNNING = "running"
        PAUSED = "paused"
        CANCELLED = "cancelled"
        STARTED = "started"  # no row is left to start

    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    release = models.ForeignKey(Release, models.CASCADE, related_name="sheets")
    source = models.CharField(max_length=16)  # of its runs
    name = models.TextField()
    columns = JsonText()
    request = models.CharField(max_length=64, unique=True)  # a hash of the preview that it was started from
    by = models.TextField()
    state = models.CharField(max_length=16, choices=State, default=State.RUNNING, db_index=True)
    reason = MessageText(default="")  # why Callboard has paused it, or starts no row for now
    is_restored = models.BooleanField(default=False)  # its rows may have been run after the backup was taken
    created_at = models.DateTimeField(default=timezone.now)
    changed_at = models.DateTimeField(default=timezone.now)  # when its state last changed


class SheetRow(models.Model):
    class State(models.TextChoices):
        PENDING = "pending"  # its run is yet to be started, or to be resumed
        STARTED = "started"
        SKIPPED = "skipped"  # `problem` says why
        CANCELLED = "cancelled"  # before it started

    sheet = models.ForeignKey(Sheet, models.CASCADE, related_name="rows", db_index=False)
    number = models.PositiveIntegerField()  # in the file
    cells = JsonText()  # masked
    request = JsonText()  # the run's `message` and `inputs`, until it has started
    user_id = models.CharField(max_length=256, default="", db_index=True)
    state = models.CharField(max_length=16, choices=State, default=State.PENDING)
    problem = MessageText(default="")
    # A row repeats its run's words, so it is deleted with the run.
    run = models.OneToOneField(Run, models.CASCADE, null=True, related_name="sheet_row")
    is_replaced = models.BooleanField(default=False)  # a later upload runs it again, so its run may not be resumed
    started_at = models.DateTimeField(null=True)

    class Meta:
        constraints = (models.UniqueConstraint(fields=["sheet", "number"], name="one_row_per_number"),)
        indexes = (
            models.Index(fields=["sheet", "state", "number"], name="rows_to_start"),
            models.Index(fields=["sheet", "started_at"], name="rows_by_start"),
        )


class RowMark(models.Model):
    """Says that a workflow which can write was given a row. It is only a hash, and outlasts the row."""

    workflow = models.ForeignKey(Workflow, models.CASCADE, related_name="+", db_index=False)
    digest = models.CharField(max_length=64)
    row = models.OneToOneField(SheetRow, models.SET_NULL, null=True, related_name="mark")

    class Meta:
        indexes = (models.Index(fields=["workflow", "digest"], name="row_marks"),)
