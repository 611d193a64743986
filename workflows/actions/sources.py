"""Picking tools from a source, such as an API document: what each would change, and saving the picked ones."""

from collections.abc import Collection

from django.db import transaction

from tools import offers
from tools.contract import ToolSpec
from tools.errors import Conflict
from tools.models import ImportedTool, ToolVersion
from tools.offers import Existing, ToolOffer
from tools.sources import Candidate
from tools.values import Json
from workflows.actions import bundle_file, bundles, vault
from workflows.actions.callers import Caller


def compare(candidates: list[Candidate], prefix: str = "") -> list[ToolOffer]:
    """`prefix` goes before each name, to keep two sources apart."""
    named = [
        Candidate(each.place, each.tool and each.tool | {"name": prefix + each.tool["name"]}, each.remarks)
        for each in candidates
    ]
    existing = _existing([each.tool["name"] for each in named if each.tool])
    return [offers.offer(each, existing.get(each.tool["name"]) if each.tool else None) for each in named]


@transaction.atomic
def save(caller: Caller, picks: list[tuple[dict[str, Json], int]], secrets: dict[str, str]) -> list[str]:
    """All or nothing. Each pick is an offer's tool and version. Returns the secrets that still need a value."""
    offered = {str(tool.get("name")): tool for tool, _ in picks}
    existing, merged = _existing(offered), []
    for tool, version in picks:
        current = existing.get(name := str(tool.get("name")))
        if version != (current.version if current else 0):
            raise Conflict(f"Someone has changed {name} since it was compared. Go back and compare again.")
        merged.append(offers.merged(tool, current))
    bundle = bundle_file.checked({"tools": merged})
    _store(caller, secrets, bundle.tools)
    unset: list[str] = bundles.import_bundle(caller, bundle)["unset_secrets"]
    for name, row in ToolVersion.latest(offered).items():
        ImportedTool.objects.update_or_create(tool=row, defaults={"offered": offered[name]})
    return unset


def _store(caller: Caller, secrets: dict[str, str], tools: list[ToolSpec]) -> None:
    for name in sorted(secrets.keys() & {name for tool in tools for name in tool.secret_names}):
        vault.store(caller, name, secrets[name])


def _existing(names: Collection[str]) -> dict[str, Existing]:
    imports = ImportedTool.objects.filter(tool__name__in=list(names)).order_by("tool__version")
    imported = dict(imports.values_list("tool__name", "offered"))
    return {
        name: Existing(row.version, row.spec, imported.get(name)) for name, row in ToolVersion.latest(names).items()
    }
