"""What the canvas needs, besides the trace, to play a run back."""

from dataclasses import dataclass
from uuid import UUID

from callboard.builder.catalog import ToolSummary, summary_of
from callboard.builder.routing import Request, route
from workflows.actions import reach, traces
from workflows.actions.permissions import Permission
from workflows.engine.graph import Graph
from workflows.runtime.store import plans


@dataclass
class PlayedRelease:
    graph: Graph
    tools: list[ToolSummary]  # as that release froze them
    trigger: str | None  # the one that started the run


@route("GET", "/runs/{run_id}/release", Permission.VIEW_RUNS)
def read_played_release(request: Request, run_id: UUID) -> PlayedRelease:
    request.auth.principal.require(Permission.VIEW_WORKFLOWS)
    run = traces.run_with(request.auth.principal, run_id)
    plan = plans.of_release(run.release_id)
    tools = reach.tools_shown_of(request.auth.principal, plan)
    return PlayedRelease(plan.graph, [*map(summary_of, tools)], (run.origin or {}).get("trigger"))
