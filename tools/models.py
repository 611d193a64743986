from collections.abc import Iterable
from typing import Self

from django.db import models

from tools.fields import JsonText
from tools.values import Json, dump


class Versioned(models.Model):
    """A named definition. Rows are never changed: an edit adds the next version."""

    name = models.CharField(max_length=128)
    version = models.PositiveIntegerField()
    spec = JsonText()
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        abstract = True
        constraints = (models.UniqueConstraint(fields=["name", "version"], name="one_%(class)s_per_number"),)

    @classmethod
    def latest(cls, names: Iterable[str] | None = None) -> dict[str, Self]:
        newer = cls._default_manager.filter(name=models.OuterRef("name"), version__gt=models.OuterRef("version"))
        rows = cls._default_manager.filter(~models.Exists(newer)).order_by("name")
        return {row.name: row for row in (rows if names is None else rows.filter(name__in=list(names)))}

    @classmethod
    def add(cls, specs: list[dict[str, Json]]) -> list[Self]:
        """Adds a version of each definition that differs from its latest."""
        current = cls.latest(spec["name"] for spec in specs)
        return cls._default_manager.bulk_create(
            cls(name=spec["name"], version=last.version + 1 if last else 1, spec=spec)
            for spec in specs
            if not (last := current.get(spec["name"])) or dump(last.spec) != dump(spec)
        )


class ToolVersion(Versioned):
    pass


class Secret(models.Model):
    name = models.CharField(max_length=128, primary_key=True)
    ciphertext = models.TextField(default="")  # empty while a tool awaits a secret that nobody has set
    origins = JsonText(default=list)
    may_rebind_until = models.DateTimeField(null=True)


class ImportedTool(models.Model):
    """A tool as its source offered it. What differs from this was set by hand."""

    tool = models.OneToOneField(ToolVersion, models.CASCADE, primary_key=True, related_name="+")
    offered = JsonText()


class SwitchedOff(models.Model):
    """A tool that no release may call, whichever version of it that holds."""

    name = models.CharField(max_length=128, primary_key=True)
