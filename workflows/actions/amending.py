"""Staff approving a call with other arguments than the model gave, such as a smaller amount."""

from datetime import datetime

from tools import arguments
from tools.base.errors import Failure, Forbidden, Refusal
from tools.base.phrases import t
from tools.base.values import Json, fingerprint
from workflows.actions import trying
from workflows.engine.steps import StepKind
from workflows.models import Run, Step
from workflows.runtime.store import connections, plans
from workflows.runtime.store.user_tokens import UserTokens


def checked(run: Run, step: Step, decision: str, given: dict[str, Json]) -> dict[str, Json] | None:
    """The arguments to send, or None if they are the model's own.

    The gate checks them again before it sends the call. They are checked here too, so that a slip is refused while the
    approval is still open. This waits for a worker if the tool has facts.
    """
    if step.kind != StepKind.STAFF_APPROVAL:
        raise Forbidden(t("Only a call that waits for staff's approval can be given other arguments."))
    if decision != "approve":
        raise Refusal(t("Other arguments go only with the decision approve."))
    plan = plans.of_release(run.release_id)
    tools = plan.at(step.key)[0].tools
    tool, now = tools[step.request["tool"]], datetime.now(datetime.fromisoformat(step.request["now"]).tzinfo)
    asked = step.request["arguments"]
    given = {name: each if each == asked.get(name) else plan.mask(each) for name, each in given.items()}
    try:
        plan.mask.refuse_placeholders(given)
        amended, _ = arguments.check(tool.parameters, given, now.date())
    except Failure as failure:
        raise Refusal(str(failure)) from None
    ids = tool.files_among(amended)
    if foreign := {*ids} - {*run.conversation.file_uses.filter(file__in=ids).values_list("file", flat=True)}:
        raise Refusal(t("{id!r} is not the id of a file of this conversation.", id=min(foreign)[:80]))
    if not step.result:  # a decision that is sent twice must not be refused by its own mark
        trying.pass_the_guards(
            tool,
            tools,
            amended,
            UserTokens(run).user,
            now,
            plan.mask,
            step.request.get("names"),
            connections.holder_in(run),
        )
    return None if fingerprint(amended) == fingerprint(asked) else amended


def changed_names(approval: Step) -> list[str]:
    asked, sent = approval.request["arguments"], approval.result["arguments"]
    return sorted(name for name in asked.keys() | sent.keys() if asked.get(name) != sent.get(name))
