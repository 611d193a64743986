"""What an admin does with variables. Drafts read the present values, and a release keeps its own."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass

from django.db import transaction

from tools import secrets, variables
from tools.base.errors import Conflict, NotFound, Refusal, Unconfirmed
from tools.base.phrases import join, t
from tools.base.values import clean_text, dump
from tools.contract import ToolSpec
from tools.models import Secret, ToolVersion, Variable
from workflows.actions import audit, bases, dependents
from workflows.actions.permissions import Permission
from workflows.actions.principals import Principal
from workflows.engine.graph import Graph
from workflows.engine.model_spec import ModelSpec
from workflows.engine.plan import Plan, destinations_of, stored_tool
from workflows.models import ModelVersion, Workflow

LONGEST_VALUE = 4000
MOST_VARIABLES = 1000


@dataclass
class VariableRow:
    name: str
    value: str | None  # None for one that is needed and not set
    used_by: list[str]  # the tools, models and drafts that read it
    behind: list[str]  # the workflows whose published releases hold another value


def listed(principal: Principal) -> list[VariableRow]:
    principal.require(Permission.MANAGE_SECRETS)
    values, users = Variable.values_of(), defaultdict[str, list[str]](list)
    for user, names in _users():
        for name in names:
            users[name].append(user)
    frozen = dependents.frozen_variables()
    return [
        VariableRow(name, values.get(name), users[name], _behind(frozen[name], values.get(name)))
        for name in sorted(values.keys() | users.keys())
    ]


def _behind(frozen: list[tuple[Graph, str]], value: str | None) -> list[str]:
    return dependents.names_of(graph for graph, own in frozen if own != value)


def _definitions(word: str) -> tuple[list[ToolSpec], list[ModelSpec]]:
    """The latest tools and models whose JSON holds this word. Most are thus never parsed."""
    return (
        [stored_tool(row.spec) for row in ToolVersion.latest().values() if word in dump(row.spec)],
        [ModelSpec.model_validate(row.spec) for row in ModelVersion.latest().values() if word in dump(row.spec)],
    )


def _users() -> Iterator[tuple[str, Collection[str]]]:
    tools, models = _definitions("env")
    yield from ((tool.name, tool.variable_names) for tool in tools)
    yield from ((model.name, model.variable_names) for model in models)
    for draft in Workflow.objects.order_by("slug").values_list("draft", flat=True):
        if "env" in dump(draft):
            graph = Graph.model_validate(draft)
            yield graph.name_in(), Plan(graph=graph, tools={}, models={}).variable_names


@transaction.atomic
def create(principal: Principal, name: str, value: str, *, confirmed: bool = False) -> None:
    principal.require(Permission.MANAGE_SECRETS)
    if Variable.values_of([clean_text(name)]).get(name) not in (None, value):
        raise Conflict(t("The name {name} is taken. Choose another.", name=name))
    store(principal, name, value, confirmed=confirmed)


@transaction.atomic
def store(principal: Principal, name: str, value: str, *, confirmed: bool = False) -> None:
    principal.require(Permission.MANAGE_SECRETS)
    if not confirmed and (effects := on_setting(name, value)):
        raise Unconfirmed(join("\n", effects))
    _check(name, value)
    if (values := Variable.values_of()).get(name) == value:
        return
    if name not in values and len(values) >= MOST_VARIABLES:
        raise Refusal(t("There may be {limit:,} variables. Delete one first.", limit=MOST_VARIABLES))
    Variable.objects.update_or_create(name=name, defaults={"value": value})
    tools, models = _using(name, values | {name: value})
    # A secret that was imported before the variable had a value goes to no origin yet. This is its first use.
    destinations = destinations_of(tools, models)
    for secret in Secret.objects.filter(name__in=destinations).order_by("name"):
        if not secret.origins:
            secrets.bind(secret.name, destinations[secret.name])
    bases.follow_models([model.name for model in models])
    audit.record(principal, "variable.set", name, value=value, before=values.get(name))


def _check(name: str, value: str) -> None:
    if not re.fullmatch(variables.NAME, name):
        raise Refusal(t("{name!r} cannot name a variable: use letters, digits and _, as in SHOP_URL.", name=name[:80]))
    if len(value) > LONGEST_VALUE or clean_text(value) != value:
        raise Refusal(t("A variable holds text of up to {limit:,} characters.", limit=LONGEST_VALUE))
    if re.search(r"://[^/\s:@]*:[^/\s@]+@", value):
        raise Refusal(t("A variable is not hidden, so it must not hold a password. Put that in a secret."))


def _using(name: str, values: dict[str, str]) -> tuple[list[ToolSpec], list[ModelSpec]]:
    tools, models = _definitions(name)
    return (
        [tool.with_env(values) for tool in tools if name in tool.variable_names],
        [model.with_env(values) for model in models if name in model.variable_names],
    )


def on_setting(name: str, value: str) -> list[str]:
    """What this value would affect, in sentences."""
    _check(name, value)
    if (values := Variable.values_of()).get(name) == value:
        return []
    effects, is_new = [], name not in values
    values[name] = value
    tools, models = _using(name, values)
    if behind := _behind(dependents.frozen_variables()[name], value):
        effects.append(
            t(
                "Published releases of {listed} keep their own value until they are published again. "
                "Drafts, tests and Try use the new one at once.",
                listed=dependents.listed(behind),
            )
        )
    if not is_new and (indexed := [base.name for model in models for base in bases.embedding_with(model.name)]):
        effects.append(t("These knowledge bases will be indexed again: {listed}.", listed=dependents.listed(indexed)))
    definitions: list[ToolSpec | ModelSpec] = [*tools, *models]
    for each in definitions:
        if each.env_problem and not variables.missing(each.variable_names, values):
            effects.append(t("{name} will not work: {problem}.", name=each.name, problem=each.env_problem))
    destinations = destinations_of(tools, models)
    for secret in Secret.objects.filter(name__in=destinations).exclude(ciphertext="").order_by("name"):
        if secret.origins and (new := sorted(destinations[secret.name].difference(secret.origins))):
            effects.append(
                t(
                    "The secret {name} may not be sent to {origin}. "
                    "Set it anew or allow that address, and then publish.",
                    name=secret.name,
                    origin=new[0],
                )
            )
    return effects


@transaction.atomic
def delete(principal: Principal, name: str, *, confirmed: bool = False) -> None:
    principal.require(Permission.MANAGE_SECRETS)
    if not (values := Variable.values_of([name])):
        raise NotFound(t("There is no variable {name}.", name=name))
    if indexed := [base.name for model in _using(name, values)[1] for base in bases.embedding_with(model.name)]:
        raise Conflict(
            t("{name} is used by {users}. Take it out there first.", name=name, users=dependents.listed(indexed))
        )
    if not confirmed and (warning := on_deleting(name)):
        raise Unconfirmed(warning)
    Variable.objects.filter(name=name).delete()
    audit.record(principal, "variable.deleted", name, before=values[name])


def on_deleting(name: str) -> str:
    if not (users := [user for user, names in _users() if name in names]):
        return ""
    return t(
        "Without {name}, what uses {listed} cannot be tested or published. Published releases keep their own value.",
        name=name,
        listed=dependents.listed(users),
    )
