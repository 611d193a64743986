"""Passes on to the open Inboxes what runs and hand-overs do to their items."""

from django.dispatch import receiver

from workflows.actions import claims
from workflows.models import Audience, Handover, Run, Step
from workflows.runtime.store import handovers, inbox_news, journal, lifecycle


@receiver(journal.staff_asked)
def on_asking_staff(run: Run, **_: object) -> None:
    inbox_news.send_on_commit(run.release_id, run.conversation_id)


@receiver(lifecycle.run_ended)
def on_ending(run: Run, steps: list[Step], **_: object) -> None:
    """A run that is cancelled or fails takes its approvals with it."""
    if any(step.audience == Audience.STAFF for step in steps):
        inbox_news.send_on_commit(run.release_id, run.conversation_id)


@receiver(handovers.changed)
def on_handing_over(handover: Handover, **_: object) -> None:
    if handover.ended_at:
        claims.drop(handover.conversation)
    inbox_news.send_on_commit(handover.conversation.release_id, handover.conversation_id)
