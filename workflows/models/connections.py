import uuid

from django.db import models
from django.utils import timezone

from tools.fields import JsonText
from workflows.models.core import Workflow


class OAuthRecord(models.Model):
    """One encrypted value of the OAuth client: a connection's tokens, or something that a consent under way needs."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    key = models.CharField(max_length=128, unique=True)
    ciphertext = models.TextField()
    expires_at = models.DateTimeField(null=True, db_index=True)

    # Its holder: a workflow's user, a person who tests, or, with all three empty, everyone.
    workflow = models.ForeignKey(Workflow, models.CASCADE, null=True, related_name="+")
    user_id = models.CharField(max_length=256, db_index=True)
    tester = models.PositiveBigIntegerField(null=True)

    service_key = models.CharField(max_length=64, db_index=True)
    service = JsonText()  # a `tools.connections.service.Service`, which names secrets and holds none

    # Only the record of a connection has these.
    scopes = JsonText()
    good_until = models.DateTimeField(null=True)  # null while its tokens can be refreshed, or never expire
    connected_at = models.DateTimeField(default=timezone.now)
