"""Fills in a notification's arguments from its event."""

from datetime import datetime

from tools import arguments, users
from tools.base import languages
from tools.base.phrases import Template, translated
from tools.base.values import Json
from tools.contract import ToolSpec
from tools.templating import templates
from workflows.engine.graph import Graph
from workflows.engine.notify_rule import EVENT_FIELDS, NotifyRule
from workflows.models import Notification
from workflows.runtime.store import links, run_status

LONGEST_DETAIL = 300

_SUMMARIES = {
    "staff_approval": Template("{workflow} is waiting for staff: {detail}"),
    "unknown_outcome": Template("{workflow} made a call whose outcome is unknown: {detail}"),
    "handoff": Template("A conversation with {workflow} is waiting for a person. {detail}"),
    "message": Template("A conversation with {workflow} has a new message: {detail}"),
    "failed": Template("A run of {workflow} failed. {detail}"),
    "finished": Template("A run of {workflow} finished."),
}


def time_of(notification: Notification, graph: Graph) -> datetime:
    return users.local_time(notification.created_at, {}, graph.timezone)


def arguments_of(notification: Notification, graph: Graph, tool: ToolSpec, env: Json) -> dict[str, Json]:
    """Raises Failure if a template fails, or if what it gives does not fit the tool."""
    run, rule, time = notification.run, NotifyRule.model_validate(notification.rule), time_of(notification, graph)
    given = notification.arguments
    if given is None:
        event = _event(notification, graph, rule.language) | {"time": time.isoformat(timespec="seconds")}
        scope = {"message": run.message, "inputs": run.inputs or {}, "user": users.without_blanks(run.user)}
        scope |= {"event": event, "now": event["time"], "env": env, **links.for_templates(run.conversation_id)}
        given = templates.render(rule.arguments, scope, optional=["inputs", "user"])
    return arguments.check(tool.parameters, given, time.date(), is_a_report=True)[0]


def _event(notification: Notification, graph: Graph, language: str) -> dict[str, Json]:
    """What does not apply to an event is empty and not missing, so that one template can serve every event."""
    run, details = notification.run, notification.details
    event: dict[str, Json] = dict.fromkeys(EVENT_FIELDS, "") | {"arguments": {}, "output": {}} | details
    wait_id, is_an_ending = event.pop("wait_id", None), notification.type in ("failed", "finished")
    if notification.type == "finished":
        event |= {"answer": run_status.outcome(run)["answer"], "output": {} if run.output is None else run.output}
    name = languages.pick(graph.name, language) or graph.slug
    detail = " ".join(
        (event["title"] or event["error"] or event["text"]).split()
    )  # on one line, as an email's subject must be
    detail = detail if len(detail) <= LONGEST_DETAIL else f"{detail[:LONGEST_DETAIL]}…"
    return event | {
        "type": notification.type,
        "summary": translated(_SUMMARIES[notification.type](workflow=name, detail=detail), language).strip(),
        "link": links.to_run(run.id) if is_an_ending else links.to_conversation(run.conversation_id, wait_id),
        "workflow": graph.slug,
        "run_id": str(run.id),
        "conversation_id": str(run.conversation_id),
        "conversation_key": run.conversation.conversation_key,
    }
