"""Reads a request back from the trace, for the playground."""

from collections.abc import Iterable
from dataclasses import replace

from tools.base.parts import text_parts
from tools.base.values import Json, parse
from tools.contract import ToolSpec
from workflows.engine.history import Call, Message, said
from workflows.llm.attachments import CANNOT_SEE
from workflows.llm.prompt import Prompt, offered_name


def _words_in(content: Json) -> str:
    """The trace holds no image, so the playground cannot send one."""
    return content if isinstance(content, str) else "\n\n".join(part.get("text", CANNOT_SEE) for part in content)


def prompt_in(body: dict[str, Json], source: str, known: Iterable[ToolSpec]) -> Prompt:
    """`body` is in the form of Chat Completions."""

    def state(holder: dict[str, Json], *own: str) -> dict[str, Json]:
        return {name: value for name, value in holder.items() if name not in own}

    system, history, calls = "", list[Message](), dict[str, Call]()
    for message in body["messages"]:
        if message["role"] == "system":
            system = message["content"]
        elif message["role"] == "user":
            history.append(said("user", _words_in(message["content"])))
        elif message["role"] == "tool":
            calls[message["tool_call_id"]]["result"] = text_parts(message["content"])
        else:
            calls = {
                made["id"]: Call(
                    id=made["id"],
                    name=made["function"]["name"],
                    arguments=parse(made["function"]["arguments"]),
                    provider_state=state(made, "id", "type", "function"),
                )
                for made in message.get("tool_calls", [])
            }
            reply = said("assistant", message["content"] or "")
            reply["calls"], reply["source"] = [*calls.values()], source
            reply["provider_state"] = state(message, "role", "content", "tool_calls")
            history.append(reply)
    by_name = {offered_name(tool.name): tool for tool in known}
    tools = {(name := each["function"]["name"]): by_name[name] for each in body.get("tools", [])}
    choice = body.get("tool_choice", "auto")
    choice = choice if isinstance(choice, str) else choice["function"]["name"]
    schema = body.get("response_format", {}).get("json_schema", {}).get("schema")
    prompt = Prompt(system, [], history, tools, choice, body.get("temperature"), schema)
    return replace(prompt, top_p=body.get("top_p"), stop=body.get("stop", ()))
