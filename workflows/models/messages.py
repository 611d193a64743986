from django.db import models
from django.utils import timezone

from tools.fields import JsonText
from workflows.models.quick import QuickToMake
from workflows.models.runs import Conversation, Run


class Message(QuickToMake):
    """The record of what was said in a conversation. workflows/engine/history.py describes the fields' values."""

    conversation = models.ForeignKey(Conversation, models.CASCADE, related_name="messages", db_index=False)
    run = models.ForeignKey(Run, models.CASCADE, null=True, related_name="messages")
    # Its place in the conversation. A run's messages stand in the turn of the run's number, at revision 0. One that
    # comes later, or without a run, stands at the end of the latest turn, at the conversation's revision of that time.
    turn = models.PositiveIntegerField()
    revision = models.PositiveIntegerField(default=0)

    author = models.CharField(max_length=16)
    seen_by = models.CharField(max_length=8)
    parts = JsonText()
    details = JsonText()  # its node and, for a model's reply, the calls with their results
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        ordering = ("turn", "revision", "id")
        indexes = (models.Index(fields=["conversation", "turn"], name="messages_in_order"),)
