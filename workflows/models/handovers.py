from django.db import models
from django.utils import timezone

from workflows.models.runs import Conversation, Run


class Handover(models.Model):
    """One time that staff had a conversation. While it is open, the conversation's `with_staff` is set."""

    class AskedBy(models.TextChoices):
        NODE = "node"
        MODEL = "model"
        STAFF = "staff"  # they stepped in

    class Ending(models.TextChoices):
        HANDED_BACK = "handed_back"
        TIMEOUT = "timeout"  # staff never answered
        SILENCE = "silence"  # they answered, and then said nothing for a day
        WITHDRAWN = "withdrawn"  # its run was cancelled before staff answered

    conversation = models.ForeignKey(Conversation, models.CASCADE, related_name="handovers")
    run = models.ForeignKey(Run, models.CASCADE, null=True, related_name="+")  # the one that handed over
    asked_by = models.CharField(max_length=16, choices=AskedBy)
    reason = models.TextField(default="")

    started_at = models.DateTimeField(default=timezone.now, db_index=True)
    answered_at = models.DateTimeField(null=True)  # when staff first wrote
    waiting_since = models.DateTimeField(null=True)  # since when the user has waited for staff to write
    due_at = models.DateTimeField()  # when it ends by itself
    ended_at = models.DateTimeField(null=True)
    ending = models.CharField(max_length=16, choices=Ending, default="")

    class Meta:
        constraints = (
            models.UniqueConstraint(
                fields=["conversation"], condition=models.Q(ended_at=None), name="one_open_handover"
            ),
        )
        indexes = (models.Index(fields=["started_at"], condition=models.Q(ended_at=None), name="open_handovers"),)
