"""Gets one usable reply from a model: each attempt is a step, and a failed one is remedied where it can be."""

import asyncio
from collections import defaultdict
from dataclasses import dataclass, field, replace
from functools import partial

from tools import templates
from tools.errors import Failure
from tools.values import Json, dump
from workflows.engine.contract import Exchange, RunContext
from workflows.engine.model_spec import ModelSpec
from workflows.llm import chat_completions, local
from workflows.llm.chat_request import Endpoint
from workflows.llm.prompt import Message, ModelFault, Prompt, Reply

MAX_RETRIES = 2
MAX_ATTEMPTS = 10
FIRST_WAIT = 0.5
LONGEST_WAIT = 60


@dataclass
class Lessons:
    """What an endpoint's refusals have taught this process."""

    omit: set[str] = field(default_factory=set)
    window: float = float("inf")  # in characters of history


_lessons: defaultdict[tuple[str, str], Lessons] = defaultdict(Lessons)


async def ask(context: RunContext, key: str, model: ModelSpec, prompt: Prompt, *, speak: bool) -> Reply:
    lessons, retries, wait = _lessons[model.base_url, model.model], 0, 0.0
    for attempt in range(1, MAX_ATTEMPTS + 1):
        step_key, exchange = f"{key}/ask-{attempt}", Exchange()
        fitted = replace(prompt, earlier=fitting(prompt.earlier, lessons.window - _size(prompt.current)))
        work = partial(_attempt, context, step_key, model, fitted, exchange, lessons.omit, wait, speak=speak)
        result = await context.step(step_key, "model", work, exchange)
        reply: Reply | None = result.get("reply")
        context.say(step_key, reply["text"] if reply and speak else "")
        if reply:
            return reply
        fault, wait = result["fault"], 0
        if fault["remedy"] == "omit":
            lessons.omit.add(fault["omit"])
        elif fault["remedy"] == "shorten":
            lessons.window = min(lessons.window, 0.7 * fault["size"])
        elif fault["remedy"] == "retry" and retries < MAX_RETRIES and fault["wait"] <= LONGEST_WAIT:
            retries, wait = retries + 1, max(fault["wait"], FIRST_WAIT * 2**retries)
        else:
            break
    raise Failure(f"The model {model.name} failed: {fault['message']}")


async def _attempt(
    context: RunContext,
    key: str,
    model: ModelSpec,
    prompt: Prompt,
    exchange: Exchange,
    omit: set[str],
    wait: float,
    *,
    speak: bool,
) -> dict[str, Json]:
    said: list[str] = []

    def on_text(more: str) -> None:
        if speak:
            said.append(more)
            context.stream(key, more)

    context.say(key, "")  # a worker that died may have left half a message
    await asyncio.sleep(wait)
    keyring = await context.keyring() if model.secret_names else None
    if model.local:
        endpoint = await local.endpoint(context.notify)
    else:
        secrets = keyring.reveal(model.secret_names, model.origin) if keyring else {}
        api_key = templates.render_text(model.api_key or "", {"secrets": secrets}).strip()
        endpoint = Endpoint(model.base_url, model.model, api_key)
    try:
        return {"reply": await chat_completions.stream(endpoint, prompt, omit, model.timeout, on_text, exchange)}
    except ModelFault as fault:
        record = fault.record | {"size": _size([prompt.earlier, prompt.current])}
        if record["remedy"] == "shorten" and not prompt.earlier:
            record["remedy"] = "none"
        return {"fault": keyring.redact(record) if keyring else record}
    except asyncio.CancelledError:
        if said:  # the user stopped the run, and has read this much
            context.remember({"node": context.node_id, "text": "".join(said), "spoken": True})
        raise
    finally:
        if keyring:
            exchange.raw = keyring.redact(exchange.raw)


def fitting(turns: list[list[Message]], room: float) -> list[list[Message]]:
    """The latest whole turns that fit in the room."""
    if room == float("inf"):
        return turns
    sizes = [_size(turn) for turn in turns]
    total, first, dropped = sum(sizes), 0, 0
    if total <= room:
        return turns
    # Turns give way in large steps, so that the prompt's start stays the same for a while. Providers' caches and
    # the trace's storage both depend on that.
    stride = 2 ** max(int(max(room, 1)).bit_length() - 2, 0)
    to_drop = -((room - total) // stride) * stride
    while first < len(turns) and dropped < to_drop:
        dropped, first = dropped + sizes[first], first + 1
    return turns[first:]


def _size(messages: Json) -> int:
    return len(dump(messages))
