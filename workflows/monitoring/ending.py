"""What is reported of a run that has ended."""

from collections import Counter
from dataclasses import dataclass, field
from datetime import datetime

from workflows.engine.plan import Plan
from workflows.models import Run, Step
from workflows.monitoring.measuring import Usage


@dataclass(frozen=True)
class Ending:
    """A resumed run ends again, and then this covers only what it has done since, so nothing is reported twice."""

    run: Run
    plan: Plan
    steps: list[Step]
    began: datetime
    ended: datetime
    seconds: float  # without waits for a person
    # What the counters add. Spans need neither.
    usages: list[Usage] = field(default_factory=list)
    call_counts: dict[str, Counter[str]] = field(default_factory=dict)
