from collections.abc import Collection, Iterable
from typing import Self

from django.db import models

from tools.base.values import Json, dump
from tools.fields import JsonText


class Versioned(models.Model):
    """A named definition. A row's spec is never changed: an edit adds the next version."""

    name = models.CharField(max_length=128)
    version = models.PositiveIntegerField()
    spec = JsonText()
    former_names = JsonText()  # the oldest first, if it was renamed; releases may still hold it under one of them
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
        added = []
        for spec in specs:
            if not (last := current.get(spec["name"])):
                added.append(cls(name=spec["name"], version=1, spec=spec))
            elif dump(last.spec) != dump(spec):
                added.append(cls(name=last.name, version=last.version + 1, spec=spec, former_names=last.former_names))
        return cls._default_manager.bulk_create(added)

    @classmethod
    def renamed(cls) -> dict[str, str]:
        """The present name for each former one that no other definition has taken since."""
        found = {former: name for name, formers in cls._former_names().items() for former in formers}
        taken = set(cls._default_manager.filter(name__in=found).values_list("name", flat=True))
        return {former: name for former, name in found.items() if former not in taken}

    @classmethod
    def first_name(cls, name: str) -> str:
        """The name that a definition first had. It identifies the definition across renames."""
        formers = cls._former_names()
        own = formers.get(name) or next((chain for chain in formers.values() if name in chain), [name])
        return own[0]

    @classmethod
    def _former_names(cls) -> dict[str, list[str]]:
        rows = cls._default_manager.filter(former_names__isnull=False).order_by("name", "version")
        return dict(rows.values_list("name", "former_names"))


class ToolVersion(Versioned):
    pass


class Secret(models.Model):
    name = models.CharField(max_length=128, primary_key=True)
    ciphertext = models.TextField(default="")  # empty while a tool awaits a secret that nobody has set
    origins = JsonText(default=list)
    may_rebind_until = models.DateTimeField(null=True)
    replaced = models.TextField(default="", db_default="")  # the ciphertext from before it was set again, for `bind`
    leaving = JsonText()  # the origins that the secret has moved away from, each with its old ciphertext


class Variable(models.Model):
    """A setting that differs between installations, such as a server's address. It is not secret."""

    name = models.CharField(max_length=128, primary_key=True)
    value = models.TextField()

    @classmethod
    def values_of(cls, names: Collection[str] | None = None) -> dict[str, str]:
        """Of all, or of those of these names that are set. With no names it makes no query."""
        rows = cls.objects.all() if names is None else cls.objects.filter(name__in=names)
        return dict(sorted(rows.values_list("name", "value")))


class ImportedTool(models.Model):
    """A tool as its source offered it. What differs from this was set by hand."""

    tool = models.OneToOneField(ToolVersion, models.CASCADE, primary_key=True, related_name="+")
    offered = JsonText()
    source = JsonText()  # a `tools.importing.sources.Source`, or null where the import did not record one


class SwitchedOff(models.Model):
    """A tool that no release may call, whichever version of it that holds."""

    name = models.CharField(max_length=128, primary_key=True)
