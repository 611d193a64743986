from django.db import models
from django.utils import timezone

from tools.fields import JsonText
from workflows.models.core import Run


class Review(models.Model):
    """A person's word on which calls a run should have made first."""

    run = models.OneToOneField(Run, models.CASCADE, related_name="review")
    calls = JsonText()  # each a `tool` with its `arguments`; none means that no tool was needed
    was_right = models.BooleanField()  # whether the model made just these
    by = models.TextField()
    at = models.DateTimeField(default=timezone.now)
