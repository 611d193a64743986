import uuid

from django.db import models
from django.utils import timezone

from tools.fields import JsonText
from tools.models import Versioned


class ModelVersion(Versioned):
    @property
    def seems_to_embed(self) -> bool:
        """Nothing marks a model as one for embeddings, which cannot chat, but providers name them so."""
        return "embed" in f"{self.name} {self.spec.get('model')}".lower()


class Workflow(models.Model):
    slug = models.CharField(max_length=64, unique=True)
    draft = JsonText()
    # Counts the draft's saves, so that a save cannot overwrite one that its author has not seen.
    revision = models.PositiveIntegerField(default=0)
    edited_at = models.DateTimeField(default=timezone.now)
    edited_by = models.TextField(default="")
    live = models.ForeignKey("Release", models.RESTRICT, null=True, related_name="+")
    candidate = models.ForeignKey(
        "Release", models.RESTRICT, null=True, related_name="+"
    )  # on trial beside the live one
    trial = models.CharField(max_length=16, default="")  # canary or shadow
    share = models.PositiveSmallIntegerField(default=0)  # in percent
    trial_began_at = models.DateTimeField(null=True)


class Release(models.Model):
    """A workflow frozen together with its tools and models. Its plan is never changed."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    workflow = models.ForeignKey(Workflow, models.CASCADE, related_name="releases")
    number = models.PositiveIntegerField(null=True)  # none for a draft that was frozen to be tested
    plan = JsonText()
    note = models.TextField(default="")
    by = models.TextField(default="")
    withdrawn = models.BooleanField(default=False)  # its conversations move to the live release
    live_at = models.DateTimeField(null=True)  # when it last became the live one; none if it never did
    previous = models.PositiveIntegerField(null=True)  # the number of the release that it replaced, or stood beside
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        constraints = (models.UniqueConstraint(fields=["workflow", "number"], name="one_release_per_number"),)


class ApiKey(models.Model):
    class Role(models.TextChoices):
        RUNNER = "runner"
        ADMIN = "admin"
        MONITOR = "monitor"  # reads the metrics, and nothing else

    name = models.CharField(max_length=128)
    role = models.CharField(max_length=16, choices=Role)
    digest = models.CharField(max_length=64, unique=True)
    # The slugs that the key is limited to, or null for no limit. Deleting a workflow removes its slug.
    workflows = JsonText()
    revoked = models.BooleanField(default=False)
    created_at = models.DateTimeField(auto_now_add=True)


class AuditEntry(models.Model):
    """Who changed or decided what. It holds names, not references, so that it outlasts what it speaks of."""

    at = models.DateTimeField(default=timezone.now, db_index=True)
    actor = models.TextField()
    action = models.CharField(max_length=64)
    subject = models.TextField()
    details = JsonText()
