from django.db import models

from tools.models import ToolVersion
from workflows.models.core import Workflow


class SetAsideTool(models.Model):
    """A tool that a limited person took out of a workflow, and so may put back.

    It points at a row, which follows a new name, and which a later tool with the same name does not have.
    """

    workflow = models.ForeignKey(Workflow, models.CASCADE, related_name="set_aside")
    tool = models.ForeignKey(ToolVersion, models.CASCADE, related_name="+")
