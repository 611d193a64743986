"""The tool-calling loop: ask the model, run what it calls, and ask again until it answers."""

import asyncio
from dataclasses import dataclass, replace

from tools import schemas
from tools.contract import ToolResult, ToolSpec
from tools.errors import Failure
from tools.values import Json, NotJson, as_text, parse
from workflows.engine.contract import Halt, RunContext
from workflows.engine.history import Call, Entry
from workflows.engine.model_spec import ModelSpec
from workflows.llm.asking import ask
from workflows.llm.assembly import unfenced
from workflows.llm.prompt import CHOICES, Prompt, Reply, as_seen_by, offered_name

MAX_CALLS_IN_A_REPLY = 50
MAX_CORRECTIONS = 2


@dataclass(frozen=True)
class Task:
    model: ModelSpec
    system: str
    question: str
    tools: list[ToolSpec]
    tool_choice: str
    temperature: float | None
    max_rounds: int
    output_schema: Json
    speak: bool


async def converse(context: RunContext, task: Task) -> tuple[str, Json]:
    """The model's last text, and that text as data when there is an output schema."""
    prompt = _opening_prompt(context, task)
    for round_number in range(1, task.max_rounds + 1):
        entry = await _hear(context, task, str(round_number), prompt)
        if not entry["calls"]:
            break
        await _run_calls(context, str(round_number), entry["calls"], prompt)
        if prompt.tool_choice != "none":  # a forced choice that stayed would never let the model answer
            prompt = replace(prompt, tool_choice="auto")
    else:
        entry = await _hear(context, task, "last", replace(prompt, tools={}))
        if entry["calls"] and not entry["text"]:
            raise Failure(f"The model still wanted tools after {task.max_rounds} rounds, and gave no answer.")
    if task.output_schema is None:
        return entry["text"], None
    return await _structured(context, task, replace(prompt, tools={}), entry["text"])


def _opening_prompt(context: RunContext, task: Task) -> Prompt:
    *earlier, current = (as_seen_by(context.node_id, turn) for turn in context.history())
    system = task.system
    if task.output_schema is not None:
        system += f"\n\nGive your final answer as JSON alone, fitting this JSON Schema:\n{as_text(task.output_schema)}"
    return Prompt(
        system=system.strip("\n"),
        earlier=earlier,
        current=[*current, task.question] if len(current) > 1 else [task.question],
        tools={offered_name(tool.name): tool for tool in task.tools},
        tool_choice=task.tool_choice if task.tool_choice in CHOICES else offered_name(task.tool_choice),
        temperature=task.temperature,
    )


async def _hear(context: RunContext, task: Task, key: str, prompt: Prompt) -> Entry:
    """Asks once, and adds the reply to the prompt and to the conversation."""
    reply: Reply = await ask(context, key, task.model, prompt, speak=task.speak)
    entry: Entry = {
        "node": context.node_id,
        "text": reply["text"],
        "spoken": task.speak,
        "calls": [call.copy() for call in reply["calls"]],
        "provider_state": reply["provider_state"],
        "source": reply["source"],
        "window": reply.get("window"),
    }
    prompt.current.append(entry)
    context.remember(entry)
    return entry


async def _run_calls(context: RunContext, key: str, calls: list[Call], prompt: Prompt) -> None:
    """Runs the calls at the same time. One that has to wait holds up none of the others."""

    async def run(number: int, call: Call) -> None:
        try:
            call["result"] = (await _run_call(context, f"{key}/call-{number}", number, call, prompt)).for_model()
        except Halt as halt:
            call["result"] = ToolResult(error=halt.meanwhile).for_model()
            raise

    for raised in await asyncio.gather(*(run(*each) for each in enumerate(calls, 1)), return_exceptions=True):
        if raised:
            raise raised


async def _run_call(context: RunContext, key: str, number: int, call: Call, prompt: Prompt) -> ToolResult:
    if number > MAX_CALLS_IN_A_REPLY:
        return ToolResult(error=f"The call was not run: one reply may make at most {MAX_CALLS_IN_A_REPLY} calls.")
    offered = {} if prompt.tool_choice == "none" else prompt.offered
    if call["name"] not in offered:
        refusal = f"There is no tool {call['name']}. The tools are: {', '.join(offered) or 'none'}."
    elif "unreadable" in call:
        refusal = f"The call was not run. {call['unreadable']} Make the call again with one complete JSON object."
    else:
        return await context.call_tool(key, offered[call["name"]].name, call["arguments"], by_model=True)

    async def refuse() -> Json:
        return {"error": refusal}

    request = {"tool": call["name"], "arguments": call["arguments"]}
    return ToolResult(**await context.step(key, "tool", refuse, request))


async def _structured(context: RunContext, task: Task, prompt: Prompt, text: str) -> tuple[str, Json]:
    for correction in range(MAX_CORRECTIONS + 1):
        try:
            data = parse(unfenced(text))
            wrong = await asyncio.to_thread(schemas.violations, task.output_schema, data)
        except NotJson as error:
            wrong = f"it is not JSON ({error})"
        if not wrong:
            return text, data
        if correction < MAX_CORRECTIONS:
            prompt.current.append(f"That answer does not fit the schema: {wrong}. Answer again with the JSON alone.")
            text = (await _hear(context, task, f"correction-{correction + 1}", prompt))["text"]
    raise Failure(f"The model's answer does not fit output_schema: {wrong}.")
