"""Asking a model for a draft, or for a change to one, and judging its reply. Nothing here saves anything.

One call is one attempt. The browser sends the earlier replies back for a correction, so it can show progress, no
request outlasts one reply, and the server keeps no state. Accepting a proposal is an ordinary save of the draft.
"""

from dataclasses import dataclass, replace

from pydantic import Field

from tools.base.definition import Definition
from tools.base.errors import Conflict, Refusal, TooLarge, TooMany, suggest
from tools.base.phrases import t
from tools.base.values import clean_text, dump, shorten
from tools.models import Variable
from workflows.actions import changes, draft_findings, drafts, reach, releases, trying
from workflows.actions.bundle_file import Bundle
from workflows.actions.changes import Change
from workflows.actions.permissions import Permission
from workflows.actions.principals import Principal
from workflows.drafting import cautions, edits, guide, material, one_node
from workflows.drafting.edits import Unusable
from workflows.engine import validation
from workflows.engine.graph import Graph
from workflows.engine.history import said
from workflows.engine.model_spec import ModelSpec
from workflows.engine.plan import stored_tool
from workflows.engine.validation import Finding
from workflows.llm.prompt import Prompt
from workflows.models import ModelVersion
from workflows.nodes.missing import Missing
from workflows.runtime.store import rates
from workflows.runtime.worker import probes, worker_calls

MOST_ATTEMPTS = 3
TICKET = r"^[a-zA-Z0-9-]{1,64}$"
RATE = "20/minute"  # attempts, for each person
LONGEST_REQUEST = 4000
LONGEST_REPLY = 100_000
LONGEST_SUMMARY = 1000
MOST_PROBLEMS = 20
# A prompt's size is counted in bytes, and a token is rarely less than two and a half.
BYTES_A_TOKEN = 2.5
MOST_BYTES = 200_000
LEAST_BYTES_FOR_TOOLS, MOST_BYTES_FOR_TOOLS = 1000, 32_000


class Wish(Definition):
    ticket: str = Field(pattern=TICKET)  # chosen by the browser, which can cancel the attempt with it
    request: str = Field(max_length=LONGEST_REQUEST)
    model: str
    slug: str | None = None  # without one, a new workflow is wanted
    revision: int = 0
    earlier: list[str] = Field(default=[], max_length=MOST_ATTEMPTS - 1)  # the replies that need correcting


@dataclass
class Proposal:
    graph: Graph
    summary: str  # the model's own words
    left_to_do: str
    changes: list[Change]
    cautions: list[str]
    findings: list[Finding]  # those that the draft did not have


@dataclass
class JudgedReply:
    reply: str
    proposal: Proposal | None
    problems: list[str]  # what the model should correct
    attempts_left: int = 0


def attempt(principal: Principal, wish: Wish) -> JudgedReply:
    """Waits for a worker, and for the model."""
    principal.require(Permission.BUILD)
    drafter = _Drafter(principal, wish, _draft_for(principal, wish))
    if not rates.spend(RATE, "propose", principal.name):
        raise TooMany(t("Too many requests to the model. Wait a minute, then try again."))
    order = {"model": drafter.model.as_written(), "secrets": {}, "prompt": vars(drafter.prompt())}
    reply = worker_calls.send(probes.ask_model, order, probes.ASK_SECONDS, ticket=_own(principal, wish.ticket))
    return replace(drafter.judged(reply["text"]), attempts_left=MOST_ATTEMPTS - 1 - len(wish.earlier))


def cancel(principal: Principal, ticket: str) -> None:
    principal.require(Permission.BUILD)
    worker_calls.cancel(_own(principal, ticket))


def _own(principal: Principal, ticket: str) -> str:
    return f"{principal.name}:{ticket}"


def _draft_for(principal: Principal, wish: Wish) -> Graph:
    if wish.slug is None:
        return drafts.EMPTY
    workflow = releases.workflow_named(principal, wish.slug)
    if workflow.revision != wish.revision:
        raise Conflict(t("{edited_by} changed this draft in another window.", edited_by=workflow.edited_by))
    return Graph.model_validate(workflow.draft)


class _Drafter:
    def __init__(self, principal: Principal, wish: Wish, graph: Graph) -> None:
        self._principal, self._wish, self._graph = principal, wish, graph
        self._request = clean_text(wish.request).strip()
        if not self._request:
            raise Refusal(t("Say what the workflow should do."))
        self.model: ModelSpec = trying.model_named(wish.model)
        self._tools = {name: stored_tool(row.spec) for name, row in reach.tools(principal).items()}
        self._plan, self._shown = releases.plan_of(graph, Bundle()), material.draft(graph)
        if self.model.local and [node.id for node in graph.nodes] != ["start"]:
            raise Refusal(t("The small local model is not up to changing a workflow. Choose a larger model."))

    def prompt(self) -> Prompt:
        if self.model.local:
            return one_node.prompt(self._request, self._tools)
        # Each reply is a whole edit of the same draft, so the last one is all that a correction needs.
        last = shorten(clean_text(self._wish.earlier[-1]), LONGEST_REPLY) if self._wish.earlier else ""
        correction = [last or "(nothing)", self._complaint(last)] if self._wish.earlier else []
        given = {"draft": self._shown, "models": list(ModelVersion.latest()), "env": list(Variable.values_of())}
        room = self._room() - len(dump([guide.text(), given, self._request, correction]).encode())
        if room < LEAST_BYTES_FOR_TOOLS:
            raise TooLarge(t("This is too much for the model {name} to read. Choose another.", name=self.model.name))
        order = material.ranked(self._tools, f"{self._request} {last}", reach.named_in(self._graph))
        tools = material.catalogue(self._tools, order, min(room, MOST_BYTES_FOR_TOOLS))
        request, *correction = material.without_secrets([self._request, *correction])
        messages = [said("user", f"{dump(tools | given)}\n\nThe request: {request}")]
        if correction:
            messages += [said("assistant", correction[0]), said("user", correction[1])]
        return Prompt(guide.text(), [], messages)

    def _room(self) -> int:
        return min(MOST_BYTES, int((self.model.context_tokens or MOST_BYTES) * BYTES_A_TOKEN))

    def _complaint(self, reply: str) -> str:
        problems = "\n".join(f"- {each}" for each in self.judged(reply).problems)
        return f"That was not applied, because of:\n{problems}\nReply with the whole edit again, for the same draft."

    def judged(self, reply: str) -> JudgedReply:
        try:
            if len(reply) > LONGEST_REPLY:
                raise Unusable(t("the reply is longer than {limit:,} characters", limit=LONGEST_REPLY))
            edit = one_node.read(reply, self._request, self._graph) if self.model.local else edits.read(reply)
            graph = edits.applied(edit, self._graph, self._shown, self._usual_model())
            self._check_tools(graph)
        except Unusable as unusable:
            return JudgedReply(reply[: LONGEST_REPLY + 1], None, unusable.problems[:MOST_PROBLEMS])
        plan, known = releases.plan_of(graph, Bundle()), set(draft_findings.of(self._principal, self._plan))
        findings = [each for each in draft_findings.of(self._principal, plan) if each not in known]
        proposal = Proposal(
            graph,
            edit.summary if self.model.local else shorten(edit.summary, LONGEST_SUMMARY),
            shorten(edit.left_to_do, LONGEST_SUMMARY),
            _changes(self._graph, graph),
            cautions.between(self._plan, plan),
            findings,
        )
        return JudgedReply(reply, proposal, [str(each) for each in _to_correct(graph, findings)][:MOST_PROBLEMS])

    def _usual_model(self) -> str:
        """For new nodes: the one that the draft's nodes use already, or else the one that is writing."""
        used = (name for node in validation.all_nodes(self._graph).values() for name in node.model_names())
        return next((name for name in used if name in self._plan.models), self.model.name)

    def _check_tools(self, graph: Graph) -> None:
        """This comes before any look-up, so a tool that the person does not reach is like one that does not exist."""
        if lacking := sorted(reach.named_in(graph) - reach.named_in(self._graph) - self._tools.keys() - {""}):
            raise Unusable(
                *(
                    t("there is no tool {name}{hint}", name=name, hint=suggest(name, self._tools))
                    for name in lacking[:MOST_PROBLEMS]
                )
            )


def _changes(old: Graph, new: Graph) -> list[Change]:
    """Tools, models and the slug are left out, as a proposal never changes them."""
    before, after = ({"graph": each.as_written(), "tools": {}, "models": {}} for each in (old, new))
    return [
        replace(change, lines=[line for line in change.lines if line != f" slug: {old.slug}"])
        for change in changes.between(before, after, for_admin=False)
    ]


def _to_correct(graph: Graph, findings: list[Finding]) -> list[Finding]:
    """A node that is not connected is a model's mistake, though only a warning. One that marks a gap is no mistake."""
    gaps = {path for path, node in validation.all_nodes(graph).items() if isinstance(node, Missing)}
    loose = {node.id for node in graph.nodes if node.kind != "start"} - {edge.target for edge in graph.edges}
    return [each for each in findings if each.node in loose or (each.blocks and each.node not in gaps)]
