"""The questions that a knowledge base could not answer, so that its owner knows what to write.

A search by meaning always finds something, and its scores do not tell good passages from bad. So a question counts as
unanswered when the search found nothing, or when the model read the passages and cited none.
"""

import re
import unicodedata
from dataclasses import dataclass
from datetime import datetime
from uuid import UUID

from django.db.models import Count, Max, QuerySet
from django.dispatch import receiver

from tools.base.values import Json, fingerprint
from tools.kinds.knowledge import KnowledgeTool
from workflows.actions import reach
from workflows.actions.permissions import Permission
from workflows.actions.principals import Principal
from workflows.engine.plan import Plan
from workflows.engine.steps import StepKind
from workflows.engine.transcript import Transcript
from workflows.models import Run, Status, Step, Unanswered
from workflows.runtime.store import call_outcomes, lifecycle, plans
from workflows.runtime.store.call_outcomes import MadeCall

MAX_QUESTION = 500
# A node that is given passages for every message searches for these too. They are written without spaces.
_SMALL_TALK = re.compile(
    "(?:hi|hello|hey|there|good(?:morning|afternoon|evening|bye)|thanks?|you|alot|verymuch|ok|okay|great|yes|no|bye"
    "|[你您]好|在吗|谢谢[你您]?|多谢|好的?|嗯|是的?|不用了?|再见)*"
)


@dataclass
class UnansweredQuestion:
    digest: str
    times: int
    # The rest are of the latest time that it was asked.
    question: str
    query: str
    found_passages: bool
    run_id: UUID
    at: datetime


@receiver(lifecycle.run_ended)
def record(run: Run, steps: list[Step], **_: object) -> None:
    if not run.policy.is_metered or run.status != Status.SUCCEEDED:
        return
    if not (plan := plans.of_release(run.release_id)).knowledge_bases:
        return
    calls = [call for call in call_outcomes.calls_in(steps) if not call.is_superseded]
    searches: dict[str, list[MadeCall]] = {}
    for call in calls:
        if base := _base_searched_by(call, plan):
            searches.setdefault(base, []).append(call)
    transcript = Transcript(run.transcript)
    could_cite = bool(transcript.answer) and any(step.kind == StepKind.MODEL for step in steps)
    used_other_tools = any(call.key.model_round and not _base_searched_by(call, plan) for call in calls)
    for base, own in searches.items():
        query = own[0].arguments["query"]
        question = (run.message.strip() or query)[:MAX_QUESTION]
        letters = "".join(filter(str.isalnum, unicodedata.normalize("NFKC", question).casefold()))
        same = {"base": base, "digest": fingerprint(letters)}
        found = any(call.attempts[-1].result["value"]["passages"] for call in own)
        # Where no model chose to search, the message may not have been a question for the documents at all.
        is_beside_the_point = not any(call.key.model_round for call in own) and (
            used_other_tools or _SMALL_TALK.fullmatch(letters)
        )
        if transcript.citations:
            Unanswered.objects.filter(**same).delete()
        elif not is_beside_the_point and (could_cite or not found):
            Unanswered.objects.create(run=run, question=question, query=query, found_passages=found, **same)


def _base_searched_by(call: MadeCall, plan: Plan) -> str | None:
    """None for any other call, and for a search that failed."""
    tool = plan.at(call.key)[0].tools.get(call.tool)
    if tool and isinstance(kind := tool.implementation, KnowledgeTool) and call.outcome == "done":
        return kind.base
    return None


def of_base(principal: Principal, base: str) -> QuerySet[Unanswered, Json]:
    """One row for each question, the most often asked first. `described` completes a row."""
    questions = _visible(principal, base).values("digest").annotate(times=Count("id"), latest=Max("id"))
    return questions.order_by("-times", "-latest")


def described(rows: list[dict[str, Json]]) -> list[UnansweredQuestion]:
    fields = ("question", "query", "found_passages", "run_id", "run__created_at")
    latest = Unanswered.objects.filter(id__in=[row["latest"] for row in rows]).values_list("digest", *fields)
    details = {digest: rest for digest, *rest in latest}
    return [
        UnansweredQuestion(row["digest"], row["times"], *details[row["digest"]])
        for row in rows
        if row["digest"] in details
    ]


def dismiss(principal: Principal, base: str, digest: str) -> None:
    """The question is listed again if it is asked again in vain."""
    principal.require(Permission.BUILD)
    _visible(principal, base).filter(digest=digest).delete()


def _visible(principal: Principal, base: str) -> QuerySet[Unanswered]:
    principal.require(Permission.VIEW_RUNS)
    own = principal.within_reach("run__release__workflow__slug") & reach.bases(principal, "base")
    return Unanswered.objects.filter(own, base=base)
