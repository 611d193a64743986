from django.db import models
from django.utils import timezone

from tools.fields import JsonText
from workflows.models.core import Release, Run, Workflow


class TestSet(models.Model):
    workflow = models.ForeignKey(Workflow, models.CASCADE, related_name="test_sets")
    name = models.CharField(max_length=128)

    class Meta:
        constraints = (models.UniqueConstraint(fields=["workflow", "name"], name="one_test_set_per_name"),)


class Case(models.Model):
    test_set = models.ForeignKey(TestSet, models.CASCADE, related_name="cases")
    source = models.ForeignKey(Run, models.SET_NULL, null=True, related_name="+")  # the real run that it was made from
    spec = JsonText()


class Evaluation(models.Model):
    """One test set, run once on one frozen plan."""

    test_set = models.ForeignKey(TestSet, models.CASCADE, related_name="evaluations")
    release = models.ForeignKey(Release, models.CASCADE, related_name="evaluations")
    created_at = models.DateTimeField(default=timezone.now)


class Result(models.Model):
    evaluation = models.ForeignKey(Evaluation, models.CASCADE, related_name="results")
    run = models.ForeignKey(Run, models.SET_NULL, null=True, related_name="+")
    right_calls = models.BooleanField(null=True)  # the right tools with the right arguments; null until it is scored
