from django.db import models
from django.utils import timezone

from workflows.models.runs import Conversation


class InboxClaim(models.Model):
    """Says which member of staff is dealing with a conversation. It binds nobody once `until` has passed."""

    conversation = models.OneToOneField(Conversation, models.CASCADE, primary_key=True, related_name="claim")
    owner = models.TextField()  # a principal's name
    until = models.DateTimeField(db_index=True)

    @property
    def has_lapsed(self) -> bool:
        return self.until <= timezone.now()


class StaffNote(models.Model):
    """What staff tell each other about a conversation. It is no message, so no chat or model can be given it."""

    conversation = models.ForeignKey(Conversation, models.CASCADE, related_name="notes")
    author = models.TextField()  # a principal's name
    text = models.TextField()
    created_at = models.DateTimeField(default=timezone.now)
