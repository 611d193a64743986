from django.db import models

from workflows.models.core import Release
from workflows.models.quick import QuickToMake
from workflows.models.runs import Run


class CallCounts(QuickToMake):
    calls = models.PositiveIntegerField(default=0)  # asked for, whether or not they were let through
    # A model's calls, not counting those that correct an invalid call.
    first_tries = models.PositiveIntegerField(default=0)
    valid_first_tries = models.PositiveIntegerField(default=0)
    sent = models.PositiveIntegerField(default=0)
    errors = models.PositiveIntegerField(default=0)  # among those that were sent

    class Meta:
        abstract = True


class RunFigures(CallCounts):
    """What a finished real run adds to the dashboard. It repeats a little of the run, whose row is slow to scan."""

    run = models.OneToOneField(Run, models.CASCADE, related_name="figures")
    release = models.ForeignKey(Release, models.CASCADE, related_name="+")
    conversation = models.UUIDField()
    began = models.BigIntegerField(db_index=True)  # in Unix seconds, which any database can divide into periods
    ended_at = models.DateTimeField()
    status = models.CharField(max_length=16)
    rating = models.CharField(max_length=8, null=True)
    seconds = models.FloatField(null=True)  # without waits for a person; none for a cancelled run
    replies = models.PositiveIntegerField(default=0)  # from models
    tokens = models.PositiveBigIntegerField(null=True)  # none unless each reply came with a count
    cost = models.FloatField(null=True)  # none unless each also has a price
    # Whether it waited for a decision by staff. None if a trigger started it, as it is then no user's conversation.
    needed_staff = models.BooleanField(null=True)


class ToolFigures(CallCounts):
    """One tool's part in a run."""

    of = models.ForeignKey(RunFigures, models.CASCADE, related_name="tools")
    tool = models.CharField(max_length=128)
    # The calls that each guard stopped, or null for none.
    stopped_by_taken_from = models.PositiveIntegerField(null=True)
    stopped_by_facts = models.PositiveIntegerField(null=True)
    stopped_by_rules = models.PositiveIntegerField(null=True)
    stopped_by_once_per = models.PositiveIntegerField(null=True)


class Retention(models.Model):
    """At most one row. Without it, conversations are kept."""

    days = models.PositiveIntegerField()
