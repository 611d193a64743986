"""The draft and the tools as a model is shown them: within its window, and with no secret."""

from collections.abc import Collection, Mapping
from copy import deepcopy

from tools import secrets
from tools.base.values import Json, dump, map_strings, shorten
from tools.contract import ToolSpec
from tools.search.catalogue import Catalogue
from workflows.dify import keys
from workflows.drafting.edits import SETTINGS
from workflows.engine.graph import Graph, written_nodes
from workflows.llm.providers import wire_schemas

MOST_TOOLS_IN_FULL = 30
LONGEST_DESCRIPTION = 400
LONGEST_SCHEMA = 1500


def without_secrets(value: Json) -> Json:
    """Blanks the stored secrets, and whatever looks like a key that someone typed or pasted."""
    return secrets.whole_keyring().redact(map_strings(value, keys.blanked))


def draft(graph: Graph) -> Json:
    """Positions and notes are left out, as no run reads them."""
    written = deepcopy(graph.model_dump(by_alias=True, exclude_defaults=True))
    for _, node in list(written_nodes(written)):
        node.pop("position", None)
        for field in node.get("config", {}).keys() & {"arguments", "values"}:  # where a name can give a key away
            node["config"][field] = keys.blanked(node["config"][field])
    settings = {name: written[name] for name in SETTINGS if name in written}
    return without_secrets({"settings": settings, "nodes": written.get("nodes", []), "edges": written.get("edges", [])})


def ranked(tools: Mapping[str, ToolSpec], query: str, in_use: Collection[str] = ()) -> list[str]:
    """Every tool's name, the likeliest first. A draft's own tools come after the few best matches."""
    found = Catalogue(list(tools.values())).search(query, len(tools))
    named = [name for name in tools if name in query]
    return list(dict.fromkeys([*named, *found[:5], *sorted(tools.keys() & in_use), *found, *tools]))


def catalogue(tools: Mapping[str, ToolSpec], order: list[str], room: int) -> Json:
    """The likeliest tools in full, and as many of the others' names as fit in `room` bytes."""
    in_full, names, left = list[Json](), list[str](), room
    for described in without_secrets([_described(tools[name]) for name in order[:MOST_TOOLS_IN_FULL]]):
        # Cut only after blanking, as half a secret would not be recognised.
        described["description"] = shorten(described.get("description", ""), LONGEST_DESCRIPTION)
        size = len(dump(described).encode())
        if left - size < room / 4 and in_full:
            break
        in_full.append(described)
        left -= size
    for name in order[len(in_full) :]:
        if (left := left - len(name.encode()) - 3) < 0:
            break
        names.append(name)
    return {"tools": in_full} | ({"other_tools": names} if names else {})


def _described(tool: ToolSpec) -> Json:
    """Never its config, which says where calls go and with which credentials."""
    described = {
        "name": tool.name,
        "description": tool.description,
        "effect": tool.effect,
        "parameters": _brief(tool.parameters),
        "result": tool.output_schema and _brief(tool.output_schema),
        "approved_by": tool.possible_approver(by_model=False),
        "approved_only_sometimes": tool.confirm_when is not None,
    }
    return {name: value for name, value in described.items() if value}


def _brief(schema: Json) -> Json:
    if len(dump(whole := wire_schemas.for_models(schema))) <= LONGEST_SCHEMA:
        return whole
    return {"names": list(schema.get("properties", {}))[:50], "required": schema.get("required", [])[:50]}
