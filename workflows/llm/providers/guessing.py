"""What to leave out of a request that was refused in words that no table knows.

The first time, every optional field goes at once. If that helps, it does not show which field was at fault, or that
any was: the provider may have had a bad moment. So those fields are only suspects. When the endpoint refuses again,
they go one at a time, and the one whose going ends the refusals becomes a quirk.
"""

from collections import defaultdict
from dataclasses import dataclass, field

from workflows.engine.model_spec import ModelSpec
from workflows.llm.providers import quirks
from workflows.llm.providers.protocols.adapter import Adapter

# The likeliest cause comes first. stream_options is last, as tokens cannot be counted without it.
_GUESSES = (
    *map(quirks.no, ("temperature", "tool_choice", "response_format", "reasoning_effort", "reasoning", "thinking")),
    *map(quirks.no, ("effort", "max_tokens", "max_completion_tokens", "max_output_tokens", "cache_control", "include")),
    *map(quirks.no, ("top_p", "stop", "stop_sequences")),
    quirks.PLAIN_NAMES,
    quirks.PLAIN_SCHEMAS,
    quirks.no("stream_options"),
)
_suspects: defaultdict[tuple[str, str], set[str]] = defaultdict(set)


@dataclass(frozen=True)
class Guess:
    """It is recorded with its fault, because another worker that replays the run has other suspects."""

    quirks: list[str] = field(default_factory=list)
    is_second_time: bool = False


def next_guess(model: ModelSpec, refused: Adapter) -> Guess:
    possible = refused.changed_by(_GUESSES)
    suspected = [quirk for quirk in possible if quirk in _suspects[model.base_url, model.model]]
    return Guess(suspected[:1] or possible, is_second_time=bool(suspected))


def note_helped(model: ModelSpec, guess: Guess) -> None:
    noted = quirks.of(model.base_url, model.model) if guess.is_second_time else _suspects[model.base_url, model.model]
    noted.update(guess.quirks)


def note_accepted(model: ModelSpec, accepted: Adapter) -> None:
    """Stops suspecting the fields that the endpoint has now accepted."""
    if suspects := _suspects.get((model.base_url, model.model)):
        suspects.difference_update(accepted.changed_by(suspects))
