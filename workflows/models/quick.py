"""A base for the tables that every turn makes rows of."""

from collections.abc import Callable
from functools import cache
from typing import Any

from django.db import models
from django.db.models.base import ModelState


class QuickToMake(models.Model):
    """Makes a row from keywords in a fifth of the time of Django's constructor, which examines each field anew.

    It sends no `pre_init` or `post_init` signal.
    """

    class Meta:
        abstract = True

    def __init__(self, *found: Any, **given: Any) -> None:
        if found:  # the ORM has read the row
            super().__init__(*found, **given)
            return
        fixed, computed = _defaults(type(self))
        vars(self).update(fixed, **given, _state=ModelState())
        for name in computed.keys() - given.keys():
            vars(self)[name] = computed[name]()
        for name in given.keys() - fixed.keys():  # a related row
            self._meta.get_field(name)  # raises for a misspelt name
            setattr(self, name, vars(self).pop(name))


@cache
def _defaults(model: type[models.Model]) -> tuple[dict[str, Any], dict[str, Callable[[], Any]]]:
    fields = model._meta.concrete_fields
    computed = {each.attname: each.default for each in fields if each.has_default() and callable(each.default)}
    return {each.attname: each.get_default() for each in fields}, computed
