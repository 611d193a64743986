"""Keeping test sets and their cases."""

from collections.abc import Sequence

from django.db import transaction
from pydantic import Field, StrictBool

from tools.base.definition import Definition, Name
from tools.base.errors import Conflict, NotFound, Refusal, choices
from tools.base.phrases import t
from tools.base.values import Json, clean_text, fingerprint
from workflows.actions import audit, library, releases
from workflows.actions.permissions import Permission
from workflows.actions.principals import Principal
from workflows.engine import validation
from workflows.engine.plan import Plan
from workflows.evaluation import case_spec, case_values
from workflows.models import Case, Conversation, Run, TestSet, Workflow

MAX_CASES = 2000


class SetSettings(Definition):
    name: Name
    is_required: StrictBool = False
    pass_mark: int = Field(default=100, ge=1, le=100)


def get(principal: Principal, set_id: int) -> TestSet:
    principal.require(Permission.VIEW_WORKFLOWS)
    own = TestSet.objects.select_related("workflow").filter(principal.within_reach("workflow__slug"))
    if test_set := own.filter(id=set_id).first():
        return test_set
    raise NotFound(t("There is no test set {set_id}.", set_id=set_id))


def named(workflow: Workflow, name: str) -> TestSet:
    sets = {each.name: each for each in workflow.test_sets.all()}
    if name not in sets:
        raise NotFound(t("There is no test set {name}{hint}.", name=clean_text(name), hint=choices(name, sets)))
    return sets[name]


@transaction.atomic
def create(principal: Principal, slug: str, settings: SetSettings) -> TestSet:
    principal.require(Permission.BUILD)
    return _configure(principal, TestSet(workflow=releases.locked_workflow(principal, slug)), settings)


@transaction.atomic
def configure(principal: Principal, set_id: int, settings: SetSettings) -> TestSet:
    principal.require(Permission.BUILD)
    return _configure(principal, _locked(principal, set_id), settings)


def _configure(principal: Principal, test_set: TestSet, settings: SetSettings) -> TestSet:
    if test_set.workflow.test_sets.filter(name=settings.name).exclude(id=test_set.id).exists():
        raise Conflict(t("The name {name} is taken. Choose another.", name=settings.name))
    test_set.name, test_set.is_required, test_set.pass_mark = settings.name, settings.is_required, settings.pass_mark
    test_set.save()
    _record(principal, test_set, required=settings.is_required, pass_mark=settings.pass_mark)
    return test_set


@transaction.atomic
def delete(principal: Principal, set_id: int) -> None:
    principal.require(Permission.BUILD)
    test_set = _locked(principal, set_id)
    if test_set.evaluations.filter(finished_at=None).exists():
        raise Conflict(t("This test set is being run. Stop that first."))
    audit.record(principal, "test_set.deleted", f"{test_set.workflow.slug}: {test_set.name}")
    Conversation.objects.filter(runs__in=test_set.evaluations.values("results__run")).delete()  # not one by one
    test_set.delete()


@transaction.atomic
def named_or_new(principal: Principal, slug: str, name: str) -> TestSet:
    principal.require(Permission.BUILD)
    workflow, settings = (
        releases.locked_workflow(principal, slug),
        library.checked(SetSettings, {"name": clean_text(name)}),
    )
    return workflow.test_sets.filter(name=settings.name).first() or create(principal, slug, settings)


@transaction.atomic
def add_case(principal: Principal, slug: str, set_name: str, spec: dict[str, Json], source: Run | None = None) -> Case:
    """Adds a case, and creates the set if it is missing.

    A case from a real run is not checked against the draft, which may have changed since that run's release.
    """
    principal.require(Permission.BUILD)
    test_set = named_or_new(principal, slug, set_name)
    return _add(principal, test_set, [case_spec.checked(spec) if source else _possible(test_set, spec)], source)[0]


def _possible(test_set: TestSet, spec: Json) -> Json:
    plan = releases.draft_plan(test_set.workflow)
    return case_values.fitted(case_spec.checked(spec), plan.tools, inputs_of(plan))


def inputs_of(plan: Plan) -> Json:
    """The schema of the plan's inputs, or None if the draft's start node is half written and cannot be read."""
    return validation.readable_inputs(validation.read_nodes(plan.graph)[0])


@transaction.atomic
def add_new_cases(principal: Principal, set_id: int, specs: Sequence[Json]) -> int:
    """Takes checked specs, and leaves out those that the set has already. Returns how many were added."""
    principal.require(Permission.BUILD)
    test_set = _locked(principal, set_id)
    present = {fingerprint(spec) for spec in test_set.cases.values_list("spec", flat=True)}
    new = {mark: spec for spec in specs if (mark := fingerprint(spec)) not in present}
    return len(_add(principal, test_set, list(new.values()))) if new else 0


def _add(principal: Principal, test_set: TestSet, specs: list[Json], source: Run | None = None) -> list[Case]:
    if test_set.cases.count() + len(specs) > MAX_CASES:
        raise Refusal(t("A test set holds at most {limit} cases.", limit=MAX_CASES))
    _record(principal, test_set, added=len(specs))
    return Case.objects.bulk_create(Case(test_set=test_set, spec=spec, source=source) for spec in specs)


@transaction.atomic
def change_case(principal: Principal, case_id: int, spec: Json) -> Case:
    principal.require(Permission.BUILD)
    case = _case(principal, case_id)
    case.spec = _possible(case.test_set, spec)
    case.save(update_fields=["spec"])
    _record(principal, case.test_set, edited=1)
    return case


@transaction.atomic
def expect_calls(principal: Principal, source: Run, calls: list[Json]) -> None:
    """Sets the expected calls in the case that was made from this run, if any. The rest of the case is kept."""
    principal.require(Permission.BUILD)
    for case_id in Case.objects.filter(source=source).values_list("id", flat=True):
        case = _case(principal, case_id)
        case.spec = case_spec.checked(case.spec | {"calls": calls})
        case.save(update_fields=["spec"])
        _record(principal, case.test_set, edited=1)


@transaction.atomic
def delete_case(principal: Principal, case_id: int) -> None:
    """Deletes a case but keeps its results, so that old scores do not change."""
    principal.require(Permission.BUILD)
    case = _case(principal, case_id)
    _record(principal, case.test_set, deleted=1)
    case.delete()


def _case(principal: Principal, case_id: int) -> Case:
    if case := Case.objects.filter(principal.within_reach("test_set__workflow__slug"), id=case_id).first():
        _locked(principal, case.test_set_id)
        return case
    raise NotFound(t("There is no case {case_id}.", case_id=case_id))


def _locked(principal: Principal, set_id: int) -> TestSet:
    """The test set, with its workflow locked. Publishing takes the same lock, so it never sees a half-changed set."""
    releases.locked_workflow(principal, get(principal, set_id).workflow.slug)
    return get(principal, set_id)


def _record(principal: Principal, test_set: TestSet, **details: Json) -> None:
    audit.record(principal, "test_set.changed", f"{test_set.workflow.slug}: {test_set.name}", **details)
