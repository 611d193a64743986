"""Actions and look-ups check the principal themselves, whichever route or command calls them."""

import asyncio
import inspect
import pkgutil
from dataclasses import replace
from importlib import import_module
from uuid import uuid4

import pytest

from callboard.accounts.models import Role
from callboard.builder.history import Filters
from tests.support.actions import start
from tests.support.bundles import workflow
from tools.base.errors import Forbidden, NotFound
from workflows.actions import permissions, releases, runs, traces
from workflows.actions.principals import OPERATOR, Principal, Visitor
from workflows.evaluation import test_sets
from workflows.models import ApiKey

NOBODY = Principal(name="nobody", permissions=frozenset(), slugs=None)
STARRED = (inspect.Parameter.VAR_POSITIONAL, inspect.Parameter.VAR_KEYWORD)

PACKAGES = (
    "workflows.actions",
    "workflows.drafting",
    "workflows.evaluation",
    "workflows.inbox",
    "workflows.privacy",
    "workflows.triggers",
    "workflows.sheets",
    "workflows.notifications",
    "callboard.accounts",
)
# These only describe the principal, for an action that has already checked it.
HELPERS = {
    "audit.record",
    "audit.record_edit",
    "audit.record_versions",
    "quotas.allowance",
    "quotas.address_of",
    "reach.tools",
    "reach.sees",
    "reach.tools_shown_of",
}


def actions():
    for package in map(import_module, PACKAGES):
        for name in (each.name for each in pkgutil.iter_modules(package.__path__)):
            module = import_module(f"{package.__name__}.{name}")
            for title, function in inspect.getmembers(module, inspect.isfunction):
                is_public = function.__module__ == module.__name__ and not title.startswith("_")
                if is_public and "principal" in inspect.signature(function).parameters:
                    yield f"{name}.{title}", function


def test_a_principal_without_permissions_can_do_and_find_nothing(admin):
    slug = admin.publish(workflow())
    run = admin.run(slug)
    known = {"principal": NOBODY, "slug": slug, "run_id": run["id"], "request": runs.RunRequest(), "history": []}
    known |= {"conversation_id": run["conversation_id"]}
    refused, let_through = 0, []
    for name, action in actions():
        needed = [each for each in inspect.signature(action).parameters.values() if each.default is each.empty]
        given = {each.name: known.get(each.name) for each in needed if each.kind not in STARRED}
        try:
            if name not in HELPERS:
                result = action(**given)
                if result := asyncio.run(result) if inspect.iscoroutine(result) else result:
                    let_through.append(name)
        except (Forbidden, NotFound):
            refused += 1
    assert (let_through, refused > 60) == ([], True)


def test_a_principal_has_no_default_rights():
    with pytest.raises(TypeError):
        Principal(name="webhook")


def test_every_role_has_permissions():
    assert (set(permissions.OF_PEOPLE), set(permissions.OF_KEYS)) == (set(Role.values), set(ApiKey.Role.values))


def test_names_keep_the_form_under_which_idempotency_keys_were_stored():
    principals = [
        Principal.of_key(ApiKey(id=7, name="shop", role="runner")),
        Principal.of_visitor(Visitor("support", {"id": 42}, "")),
        Principal.of_person(1, "ann@example.com", "viewer"),
        OPERATOR,
    ]
    assert [each.name for each in principals] == ["key shop #7", "user 42 of support", "ann@example.com", "operator"]


def test_a_viewer_cannot_start_even_a_test(admin):
    with pytest.raises(Forbidden):
        start(Principal.of_person(1, "viewer", "viewer"), admin.publish(workflow()), runs.RunRequest())


def test_look_ups_find_only_the_workflows_that_a_principal_reaches(admin):
    own, other = admin.publish(workflow()), admin.publish(workflow())
    own_run, other_run = admin.run(own)["id"], admin.run(other)["id"]
    other_set = test_sets.named_or_new(OPERATOR, other, uuid4().hex)
    limited = replace(OPERATOR, slugs=[own])
    assert [each.slug for each in limited.workflows()] == [own]
    for filters in (Filters(), Filters(figure="all")):
        assert [str(run.id) for run in filters.runs(limited)] == [own_run]
    for look_up, what in (
        (releases.workflow_named, other),
        (traces.run_with, other_run),
        (runs.get, other_run),
        (test_sets.get, other_set.id),
    ):
        assert look_up(OPERATOR, what)
        with pytest.raises(NotFound):
            look_up(limited, what)
