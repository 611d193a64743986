"""What the builder's search looks through. The browser fetches it when the search opens, and matches as one types."""

from dataclasses import dataclass

from callboard.builder.routing import Request, route
from tools.base import languages
from tools.base.values import Json
from workflows.actions import reach
from workflows.actions.permissions import Permission
from workflows.engine.graph import written_nodes

LONGEST_DESCRIPTION = 200


@dataclass
class FindableNode:
    path: str
    kind: str
    title: languages.Text | None
    tools: list[str]


@dataclass
class FindableWorkflow:
    slug: str
    name: languages.Text | None
    nodes: list[FindableNode]


@dataclass
class FindableTool:
    name: str
    title: languages.Text | None
    description: str


@dataclass
class Findable:
    workflows: list[FindableWorkflow]  # the last edited first
    tools: list[FindableTool]


@route("GET", "/search", Permission.VIEW_WORKFLOWS)
def list_findable(request: Request) -> Findable:
    principal = request.auth.principal
    drafts = principal.workflows().order_by("-edited_at").values_list("slug", "draft")
    return Findable(
        [FindableWorkflow(slug, draft.get("name"), _nodes_of(draft)) for slug, draft in drafts],
        [
            FindableTool(name, row.spec.get("title"), row.spec.get("description", "")[:LONGEST_DESCRIPTION])
            for name, row in reach.tools(principal).items()
        ],
    )


def _nodes_of(draft: Json) -> list[FindableNode]:
    return [
        FindableNode(path, node["kind"], node.get("title"), _tools_in(node.get("config") or {}))
        for path, node in written_nodes(draft)
    ]


def _tools_in(config: dict[str, Json]) -> list[str]:
    """Reads the config as it was written, because a draft's node may be too unfinished to validate."""
    several = config.get("tools")
    named = [config.get("tool"), *(several if isinstance(several, list) else [])]
    return [name for name in named if isinstance(name, str) and name]
