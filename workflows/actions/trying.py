"""Trying a tool or a model as it stands in its editor, and asking a recorded question again."""

import secrets
from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass, field, replace
from datetime import datetime
from typing import Annotated, Literal, TypeVar

from django.utils import timezone
from pydantic import Field

from tools import arguments, calling, facts, guards, rules, users
from tools.base.errors import Failure, NotFound, Refusal
from tools.base.phrases import t
from tools.base.values import Json, clean_text
from tools.contract import ToolSpec, env_for
from tools.masking import NO_MASK, Mask
from tools.models import ToolVersion, Variable, Versioned
from workflows.actions import audit, reach, traces
from workflows.actions.permissions import Permission
from workflows.actions.principals import Principal
from workflows.engine.history import said, text_of
from workflows.engine.model_spec import ModelSpec
from workflows.engine.plan import stored_tool
from workflows.llm import built_in, recorded
from workflows.llm.prompt import CHOICES, Prompt, offered_name
from workflows.models import ModelVersion, Run, Step
from workflows.runtime.store import marks, plans
from workflows.runtime.store.connections import Holder
from workflows.runtime.worker import probes, worker_calls

# Extra seconds for a kind of tool whose timeout does not count waiting, such as waiting for a free sandbox.
WAIT_FOR_A_TURN = 120

Spec = TypeVar("Spec", ToolSpec, ModelSpec)

_TEST_TOOL = ToolSpec(
    name="track_parcel",
    description="Find where a parcel is. Use it whenever the user asks about a parcel.",
    kind="code",
    effect="read",
    parameters={"type": "object", "properties": {"number": {"type": "string"}}, "required": ["number"]},
    config={"code": "def main(number): return None"},
)


def as_it_is_now(spec: Spec) -> Spec:
    """A tool or a model under the variables' present values. It is refused if they will not do."""
    if problem := (bound := spec.with_env(Variable.values_of(spec.variable_names))).env_problem:
        raise Refusal(t("Not sent: {problem}.", problem=problem))
    return bound


def model_named(name: str) -> ModelSpec:
    if not (row := ModelVersion.latest([clean_text(name)]).get(name)):
        raise NotFound(t("There is nothing called {name}.", name=clean_text(name)))
    return as_it_is_now(ModelSpec.model_validate(row.spec))


def checked_arguments(
    spec: ToolSpec, given: Json, user: dict[str, Json], holder: Holder | None = None
) -> dict[str, Json]:
    if not users.belongs_to(spec.only_for, user):
        raise Refusal(t("Not sent: this user may not use this tool."))
    now = users.local_time(timezone.now(), user)
    try:
        checked = arguments.check(spec.parameters, given, now.date())[0]
    except Failure as failure:
        raise Refusal(str(failure)) from None
    named = ToolVersion.latest(guards.tools_named(spec.as_written()))
    tools = {name: stored_tool(row.spec) for name, row in named.items()} | {spec.name: spec}
    if problem := next(facts.problems(spec, tools), None):
        raise Refusal(t("Not sent: {problem}.", problem=problem))
    used = {name: as_it_is_now(tools[name]) for name in (spec.name, *(fact.tool for fact in spec.facts.values()))}
    pass_the_guards(used[spec.name], used, checked, user, now, names=env_for(used.values()), holder=holder)
    return checked


def pass_the_guards(
    spec: ToolSpec,
    tools: Mapping[str, ToolSpec],
    checked: dict[str, Json],
    user: dict[str, Json],
    now: datetime,
    mask: Mask = NO_MASK,
    names: Json = None,
    holder: Holder | None = None,
) -> None:
    """Refuses arguments that a person chose, if the gate would: by the facts, the rules or `once_per`.

    `holder` is whose own accounts the facts are read with.
    """
    scope = calling.scope_for(checked, user, now.isoformat(timespec="seconds"), names=names)
    if readers := [tools[fact.tool] for fact in spec.facts.values()]:
        order: Json = {"tool": spec.as_written(), "readers": [each.as_written() for each in readers], "scope": scope}
        order |= {"mask": mask.as_written(), "holder": holder and asdict(holder)}
        order["env"] = {name: value for each in readers for name, value in each.env.items()}
        scope["facts"] = worker_calls.send(probes.read_facts, order, sum(map(_seconds_for, readers)))
    try:
        rules.enforce(spec.rules, scope)
        if spec.once_per:
            marks.check(marks.claim_of(spec, checked))
    except Failure as failure:
        raise Refusal(str(failure)) from None


def _seconds_for(spec: ToolSpec) -> float:
    return spec.timeout + (WAIT_FOR_A_TURN if spec.implementation.keeps_own_time else 0)


def tool(principal: Principal, spec: ToolSpec, unsaved: dict[str, str], checked: dict[str, Json], user: Json) -> Json:
    """Really sends the call."""
    principal.require(Permission.MANAGE_TOOLS)
    if spec.effect != "read":
        audit.record(principal, "tool.tried", spec.name, arguments=checked)
    order = {"tool": spec.as_written(), "secrets": unsaved, "arguments": checked, "user": user}
    order["env"] = as_it_is_now(spec).env
    order["holder"] = principal.holder and asdict(principal.holder)
    return worker_calls.send(probes.call_tool, order, _seconds_for(spec))


def model_names(principal: Principal, model: ModelSpec) -> list[str]:
    principal.require(Permission.MANAGE_TOOLS)
    names: list[str] = worker_calls.send(probes.list_models, _order_for(as_it_is_now(model)), probes.LIST_SECONDS)
    return names


def model(principal: Principal, spec: ModelSpec) -> tuple[Literal["calls_tools", "wrong_call", "no_call"], Json]:
    """Asks a question that only a tool can answer, with a number that the model cannot have seen."""
    principal.require(Permission.MANAGE_TOOLS)
    number = f"P{secrets.randbelow(9000) + 1000}"
    question = f"Where is parcel {number}?"
    reply = _ask(spec, Prompt("Use the tools to answer.", [], [said("user", question)], {_TEST_TOOL.name: _TEST_TOOL}))
    if not reply["calls"]:
        return "no_call", reply
    made = [(call["name"], call["arguments"]) for call in reply["calls"]]
    return "calls_tools" if (_TEST_TOOL.name, {"number": number}) in made else "wrong_call", reply


def check_key(principal: Principal, spec: ModelSpec) -> None:
    """Refuses a key with which the model does not answer."""
    principal.require(Permission.MANAGE_TOOLS)
    try:
        _ask(spec, Prompt("", [], [said("user", "Reply with the word OK.")]))
    except Refusal as refusal:
        raise Refusal(
            t("The new key was tried first and did not work, so nothing was saved.\n{refusal}", refusal=refusal)
        ) from None


@dataclass(frozen=True)
class Question:
    """What the playground can change of a recorded model call."""

    model: str
    system: str
    message: str  # the user's last words
    tools: dict[str, str]  # each one's description
    tool_choice: str
    temperature: Annotated[float, Field(ge=0, le=2)] | None
    edited: list[str] = field(default_factory=list)  # the models and tools that have changed since the run


def question_of(run: Run, step: Step) -> Question:
    prompt, (plan, node_id) = _recorded_prompt(run, step), plans.of_release(run.release_id).at(step.key)
    model = (step.result or {}).get("model") or plan.nodes[node_id].model_names()[0]
    own, described = plan.as_written(), {tool.name: tool.description for tool in prompt.tools.values()}
    latest = {"models": _latest(ModelVersion, [model]), "tools": _latest(ToolVersion, described.keys() & plan.tools)}
    return Question(
        model=model,
        system=prompt.system,
        message=next(text_of(each) for each in reversed(prompt.current) if each["author"] == "user"),
        tools=described | {name: spec.get("description", "") for name, spec in latest["tools"].items()},
        tool_choice=prompt.tool_choice if prompt.tool_choice in CHOICES else prompt.tools[prompt.tool_choice].name,
        temperature=prompt.temperature,
        edited=[name for kind, specs in latest.items() for name in specs if specs[name] != own[kind].get(name)],
    )


def ask_again(principal: Principal, run: Run, step: Step, question: Question) -> Json:
    """Repeats a recorded model request with the playground's changes.

    It uses the latest tools and models, so that a fix can be tried. For one that was deleted, it uses the run's own
    copy.
    """
    principal.require(Permission.TEST)
    prompt, plan = _recorded_prompt(run, step), plans.of_release(run.release_id).at(step.key)[0]
    own, tools = plan.as_written(), {tool.name: tool.as_written() for tool in built_in.ALL}
    tools |= own["tools"] | _latest(ToolVersion, question.tools.keys() & reach.tools(principal).keys())
    models = own["models"] | _latest(ModelVersion, [question.model])
    if missing := (question.tools.keys() - tools.keys()) | ({question.model} - models.keys()):
        raise NotFound(t("There is nothing called {name}.", name=min(missing)))
    if question.tool_choice not in (*CHOICES, *question.tools) or (
        question.tool_choice == "required" and not question.tools
    ):
        raise Refusal(t("The tool choice needs a tool that is offered."))
    last_said = max(number for number, each in enumerate(prompt.current) if each["author"] == "user")
    prompt.current[last_said] = said("user", question.message)
    changed = replace(
        prompt,
        system=question.system,
        tools={
            offered_name(name): ToolSpec.model_validate(tools[name] | {"description": text})
            for name, text in question.tools.items()
        },
        tool_choice=question.tool_choice if question.tool_choice in CHOICES else offered_name(question.tool_choice),
        temperature=question.temperature,
    )
    return _ask(ModelSpec(**models[question.model]), changed, is_saved=True)


def _latest(table: type[Versioned], names: Iterable[str]) -> dict[str, Json]:
    return {name: row.spec for name, row in table.latest(list(names)).items()}


def _recorded_prompt(run: Run, step: Step) -> Prompt:
    [full] = traces.in_full(run, [step])
    if "raw" not in full:
        raise Refusal(t("This step made no request to a model."))
    source = (step.result or {}).get("reply", {}).get("source", "")
    tools = [*built_in.ALL, *plans.of_release(run.release_id).at(step.key)[0].tools.values()]
    return recorded.prompt_in(full.get("as_chat") or full["request"], source, tools)


def _ask(spec: ModelSpec, prompt: Prompt, *, is_saved: bool = False) -> Json:
    spec = as_it_is_now(spec)
    order = {"model": spec.as_written(), "secrets": {}} if is_saved else _order_for(spec)
    written = vars(prompt) | {"tools": {name: tool.as_written() for name, tool in prompt.tools.items()}}
    return worker_calls.send(probes.ask_model, order | {"prompt": written}, probes.ASK_SECONDS)


def _order_for(model: ModelSpec) -> dict[str, Json]:
    """The worker call's arguments for a model.

    A key that was just typed is passed as a secret, so that it is removed from any error that quotes it.
    """
    if not model.api_key or model.secret_names:
        return {"model": model.as_written(), "secrets": {}}
    return {"model": model.as_written() | {"api_key": "{{ secrets._TYPED }}"}, "secrets": {"_TYPED": model.api_key}}
