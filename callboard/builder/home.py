"""The home page: how far a newcomer has come, and what is happening in each workflow."""

from dataclasses import dataclass

from django.db.models import Exists, OuterRef

from callboard import examples
from callboard.accounts.models import Person
from callboard.builder.routing import Request, route
from callboard.examples import stock
from tools.base.definition import Definition
from tools.models import ToolVersion
from workflows.actions import reach
from workflows.actions.permissions import Permission
from workflows.actions.principals import Principal
from workflows.models import IS_NOT_LIVE, ModelVersion, Release, RunFigures, sources_with
from workflows.monitoring import activity
from workflows.monitoring.activity import Activity


@route("GET", "/activity", Permission.VIEW_WORKFLOWS)
def read_activity(request: Request) -> dict[str, Activity]:
    return activity.by_workflow(request.auth.principal)


@dataclass
class FirstSteps:
    """What came with the examples counts as nobody's step."""

    is_hidden: bool
    has_a_model: bool
    has_a_tool: bool
    has_a_workflow: bool
    has_tested: bool
    has_shared: bool
    workflow: str | None  # the one to go on with


@route("GET", "/first-steps", Permission.BUILD)
def read_first_steps(request: Request) -> FirstSteps:
    principal, of_examples = request.auth.principal, [slug for slug in examples.SLUGS if stock.is_example(slug)]
    workflows = principal.workflows().order_by("-edited_at").values_list("slug", flat=True)
    own = workflows.filter(edited_by=principal.name).first() or workflows.exclude(slug__in=of_examples).first()
    tests = principal.visible_runs().filter(IS_NOT_LIVE, source__in=sources_with(is_test=True))
    return FirstSteps(
        is_hidden=request.auth.hides_first_steps,
        has_a_model=any(
            name != examples.MODEL or not row.spec.get("local") for name, row in ModelVersion.latest().items()
        ),
        has_a_tool=_has_a_tool(principal),
        has_a_workflow=own is not None,
        has_tested=tests.filter(conversation__tester=principal.person_id).exists(),
        has_shared=_has_shared(principal),
        workflow=own or workflows.last(),
    )


def _has_a_tool(principal: Principal) -> bool:
    if principal.slugs is not None:
        return bool(reach.tools(principal))
    shipped = {tool.name for slug in examples.TEMPLATES for tool in examples.bundle_of(slug).tools}
    return ToolVersion.objects.exclude(name__in=shipped).exists()


def _has_shared(principal: Principal) -> bool:
    """Whether a live release has had a real run, or has a chat that others can open."""
    live = Release.objects.filter(id__in=principal.workflows().values("live"))
    live = live.exclude(id__in=[release.id for release in stock.releases()])
    if live.filter(Exists(RunFigures.objects.filter(release=OuterRef("id")))).exists():
        return True
    graphs = (plan["graph"] for plan in live.values_list("plan", flat=True))
    return any(graph.get("public") or graph.get("chat", {}).get("signing_secret") for graph in graphs)


class Hiding(Definition):
    is_hidden: bool


@route("PUT", "/first-steps", Permission.BUILD)
def hide_first_steps(request: Request, body: Hiding) -> None:
    Person.objects.filter(id=request.auth.id).update(hides_first_steps=body.is_hidden)
