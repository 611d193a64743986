"""Where a run came from, and the policy that follows from it. Code asks the policy, and does not test the source."""

from dataclasses import dataclass, replace

from django.db import models


class Source(models.TextChoices):
    LIVE = "live"  # a real message, from the chat, the REST API or the command line
    UNATTENDED = "unattended"  # a real message from a client that only wants an answer: /v1 and MCP
    SCHEDULE = "schedule"  # a tick of a schedule, or its "Run now"
    WEBHOOK = "webhook"  # a delivery to a webhook
    SHEET = "sheet"  # a row of a spreadsheet
    SHADOW_SHEET = "shadow_sheet"  # the same, in a rehearsal
    SHADOW = "shadow"  # a message that was sent with `shadow`, to see what it would do
    TEST = "test"  # a builder's message to the draft
    SHADOW_TEST = "shadow_test"  # the same, with `shadow`
    NODE_TEST = "node_test"  # one node of the draft, run by itself on an earlier run's values
    CANDIDATE = "candidate"  # a shadow release's copy of a real message
    EVALUATION = "evaluation"  # a case of a test set


@dataclass(frozen=True)
class Policy:
    """What a run may do, and where it counts. The defaults are those of a real message."""

    can_ask_user: bool = True  # an approval or a question can reach the end user
    asks_staff: bool = False  # it has no end user, so staff get those approvals and questions
    # Otherwise its writes are only recorded. Such a run takes the last place in the queue, uses no tool's rate limit,
    # and ends no earlier run that waits for the user.
    sends_writes: bool = True
    joins_history: bool = True  # later runs of its conversation see its turn
    is_metered: bool = True  # it counts against the workflow's quotas, and in the dashboard's figures
    is_test: bool = False  # it follows the draft, and each write waits for the tester's approval
    is_background: bool = False  # Callboard started it for a comparison: no chat or list of runs shows it
    is_bulk: bool = False  # it is one of thousands that nobody watches, so it takes the last place in the queue

    @property
    def notifies(self) -> bool:
        """Whether its workflow's `notify` applies to it."""
        return self.sends_writes and not self.is_test


_SHADOW = Policy(sends_writes=False, joins_history=False, is_metered=False)
_TRIGGERED = Policy(can_ask_user=False, asks_staff=True)
_TEST = Policy(is_metered=False, is_test=True)

POLICIES: dict[str, Policy] = {
    Source.LIVE: Policy(),
    Source.UNATTENDED: Policy(can_ask_user=False),
    Source.SCHEDULE: _TRIGGERED,
    Source.WEBHOOK: _TRIGGERED,
    Source.SHEET: replace(_TRIGGERED, is_bulk=True),
    Source.SHADOW_SHEET: replace(_SHADOW, can_ask_user=False, asks_staff=True, is_background=True, is_bulk=True),
    Source.SHADOW: _SHADOW,
    Source.TEST: _TEST,
    Source.SHADOW_TEST: replace(_TEST, sends_writes=False),
    Source.NODE_TEST: _TEST,
    Source.CANDIDATE: replace(_SHADOW, is_background=True),
    Source.EVALUATION: replace(_SHADOW, is_background=True, can_ask_user=False),
}


def sources_with(**wanted: bool) -> list[str]:
    """The sources whose policy has these values, for a query: `source__in=sources_with(sends_writes=True)`."""
    return [
        str(source)
        for source, policy in POLICIES.items()
        if all(getattr(policy, name) == value for name, value in wanted.items())
    ]
