"""Starting and stopping an evaluation. The workers carry it on, in `runner`."""

from collections.abc import Sequence

from django.db import transaction
from django.utils import timezone

from tools.base.errors import NotFound, Refusal, TooMany
from tools.base.phrases import t
from tools.base.values import Json
from workflows.actions import reach, releases, required_sets, rollout, trying
from workflows.actions.bundle_file import listed
from workflows.actions.permissions import Permission
from workflows.actions.principals import Principal
from workflows.engine import validation
from workflows.engine.graph import written_nodes
from workflows.engine.plan import Plan
from workflows.evaluation import runner
from workflows.models import Case, Evaluation, Result, TestSet, Workflow
from workflows.runtime.store import lifecycle, plans

MAX_UNDER_WAY = 20


def get(principal: Principal, evaluation_id: int) -> Evaluation:
    principal.require(Permission.VIEW_WORKFLOWS)
    own = Evaluation.objects.filter(principal.within_reach("test_set__workflow__slug"))
    if evaluation := own.select_related("test_set").filter(id=evaluation_id).first():
        return evaluation
    raise NotFound(t("There is no evaluation {evaluation_id}.", evaluation_id=evaluation_id))


@transaction.atomic
def start(
    principal: Principal, test_set: TestSet, release: int | None = None, models: Sequence[str] = ()
) -> list[Evaluation]:
    """Runs a test set on the draft, or on the release with that number.

    It starts one evaluation for each of `models`, or a single one with the workflow's own models.
    """
    principal.require(Permission.TEST)
    workflow = releases.locked_workflow(principal, test_set.workflow.slug)
    plan, cases = _plan_of(workflow, release), list(test_set.cases.order_by("id"))
    reach.check_plan(principal, plan)
    return [
        begin(test_set, _with_model(plan, name) if name else plan, cases, of_release=release, model=name)
        for name in dict.fromkeys(models or [""])
    ]


@transaction.atomic
def begin(test_set: TestSet, plan: Plan, cases: Sequence[Case], **about: Json) -> Evaluation:
    if not cases:
        raise Refusal(t("The test set {test_set} has no cases yet.", test_set=test_set.name))
    # A release is run as it was published, though later versions of Callboard may check more.
    if not about["of_release"] and (problems := validation.problems(plan)):
        raise Refusal(listed(t("The draft cannot run yet:"), problems))
    if Evaluation.objects.filter(finished_at=None).count() >= MAX_UNDER_WAY:
        raise TooMany(t("{limit} evaluations are under way. Wait for one, or stop it.", limit=MAX_UNDER_WAY))
    evaluation = test_set.evaluations.create(
        release_id=_frozen_id(test_set.workflow, plan, about),
        cases_mark=required_sets.cases_mark(cases),
        **about,
    )
    Result.objects.bulk_create(
        Result(evaluation=evaluation, case_id=case.id, source_id=case.source_id, spec=case.spec) for case in cases
    )
    runner.RUN_TEST_SETS.add()
    return evaluation


@transaction.atomic
def stop(principal: Principal, evaluation_id: int) -> None:
    """The cases that are left stay unscored."""
    principal.require(Permission.TEST)
    under_way = Evaluation.objects.filter(id=get(principal, evaluation_id).id, finished_at=None)
    if under_way.update(is_stopped=True, finished_at=timezone.now()):
        unscored = Result.objects.filter(evaluation=evaluation_id, right_calls=None, run__isnull=False)
        for run_id in unscored.values_list("run", flat=True):
            lifecycle.stop(lifecycle.locked(run_id))


def model_named(name: str) -> Json:
    return trying.model_named(name).as_written()


def _plan_of(workflow: Workflow, number: int | None) -> Plan:
    if number is None:
        return releases.draft_plan(workflow)
    return plans.of_release(rollout.numbered(workflow, number).id)


def _frozen_id(workflow: Workflow, plan: Plan, about: dict[str, Json]) -> Json:
    """The id of the release to evaluate.

    An unchanged published release is used itself, so that the results count among its figures. Any other plan is frozen
    for testing.
    """
    if about["of_release"] and not about["model"] and "rewording" not in about:
        return rollout.numbered(workflow, about["of_release"]).id
    return releases.for_testing(workflow, plan)


def _with_model(plan: Plan, name: str) -> Plan:
    """The plan with this model in every node.

    Fallback models are removed, as their replies would be counted as this model's.
    """
    written = plan.as_written()
    configs = [node["config"] for _, node in written_nodes(written["graph"]) if "model" in (node.get("config") or {})]
    if not configs:
        raise Refusal(t("This workflow asks no model, so there is none to replace."))
    for config in configs:
        config["model"] = name
        config.pop("fallback_model", None)
    routers = {config.get("router_model") for config in configs}
    models = {each: spec for each, spec in written["models"].items() if each in routers}
    return Plan.model_validate(written | {"models": models | {name: model_named(name)}})
