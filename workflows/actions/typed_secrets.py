"""Moves keys and passwords that are typed into models and tools to secrets.

A new value replaces the one that was typed before, unless a published release uses the old one and the admin has not
chosen to change it at once. Then the new value gets a secret of its own, which that workflow starts to use when it is
next published.
"""

import re
from collections.abc import Collection
from itertools import count
from typing import Literal

from tools import credentials, secrets
from tools.base.errors import Unconfirmed
from tools.base.phrases import t
from tools.base.values import dump
from tools.contract import ToolSpec
from tools.models import Secret, ToolVersion, Variable, Versioned
from workflows.actions import dependents
from workflows.engine.model_spec import ModelSpec
from workflows.models import ModelVersion

When = Literal["now", "later"]  # when published releases get a new value: at once, or with their next publication


class TypedSecrets:
    """Chooses the secrets' names, and stores nothing.

    With no `live`, it raises Unconfirmed if a published release uses a value that would be replaced.
    """

    def __init__(self, live: When | None, about_to_publish: Collection[str]) -> None:
        self._live, self._about_to_publish = live, about_to_publish
        self.values: dict[str, str] = {}  # to be stored, by name
        # The secrets that keep their value, with the workflows that use each.
        self.left_alone: dict[str, list[str]] = {}

    def without_key(self, model: ModelSpec) -> ModelSpec:
        if not model.api_key or model.secret_names:
            return model
        address = model.with_env(Variable.values_of(model.variable_names)).base_url.rstrip("/")
        key = self._reference(ModelVersion, model.name, "key", address, model.api_key)
        return ModelSpec.model_validate(model.as_written() | {"api_key": key})

    def without_passwords(self, tool: ToolSpec) -> ToolSpec:
        origin = tool.with_env(Variable.values_of(tool.variable_names)).implementation.origin()
        references = {
            field: self._reference(ToolVersion, tool.name, field, origin, value)
            for field, value in credentials.typed_fields(tool).items()
        }
        return ToolSpec.model_validate(tool.as_written() | {"config": tool.config | references}) if references else tool

    def _reference(self, table: type[Versioned], owner: str, field: str, address: str | None, value: str) -> str:
        earlier = _typed_earlier(table, owner, field, address)
        usable = [name for name in earlier if secrets.holds(name, value)]
        for name in reversed([name for name in earlier if name not in usable]):
            if self._may_replace(name):
                usable.append(name)
        if not usable:
            stem = credentials.secret_name(field, owner, address)
            taken = set(Secret.objects.filter(name__startswith=stem).values_list("name", flat=True))
            names = (f"{stem}_{number}" if number > 1 else stem for number in count(1))
            usable.append(next(name for name in names if name not in taken))
        self.values |= dict.fromkeys(usable, value)
        return f"{{{{ secrets.{usable[0]} }}}}"

    def _may_replace(self, name: str) -> bool:
        if self._live == "now" or secrets.unset({name}):
            return True
        if not (users := dependents.using_secret(name, apart_from=self._about_to_publish)):
            return True
        if not self._live:
            raise Unconfirmed(
                t(
                    "Published releases of {listed} use the present key or password. "
                    "They can take the new one at once, and fail if it is wrong, or keep theirs until you "
                    "publish again.",
                    listed=dependents.listed(users),
                )
            )
        self.left_alone[name] = users
        return False


def _typed_earlier(table: type[Versioned], owner: str, field: str, address: str | None) -> list[str]:
    """The secrets that were made for this field and address, the oldest first.

    This includes those made under a former name of the tool or model.
    """
    found: dict[str, None] = {}
    versions = list(table._default_manager.filter(name=owner).order_by("version").values_list("spec", flat=True))
    stems = {credentials.secret_name(field, spec["name"], address) for spec in versions}
    for spec in versions:
        found |= dict.fromkeys(re.findall(rf"secrets\.((?:{'|'.join(stems)})(?:_\d+)?)\b", dump(spec)))
    return list(found)
