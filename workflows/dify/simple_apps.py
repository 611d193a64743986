"""A chat, completion or agent app has settings and no graph. This draws it as the chatflow that does the same."""

import re
from itertools import pairwise

from tools.base.values import Json
from workflows.dify.export import Export, Flow, part_of

_FORM_FIELDS = {"external_data_tool"}  # an entry of the form that nobody fills in: a server does


def as_a_flow(export: Export) -> Flow:
    settings, is_a_chat = export.settings or {}, export.app.mode != "completion"
    form = [{**field, "type": kind} for entry in settings.get("user_input_form") or [] for kind, field in entry.items()]
    fields = [each for each in form if each["type"] not in _FORM_FIELDS]
    fetched = [each for each in (*form, *(settings.get("external_data_tools") or [])) if each not in fields]
    owners = {each["variable"]: "start" for each in fields}
    nodes: dict[str, Json] = {"start": {"type": "start", "title": "Start", "variables": fields}}
    for number, each in enumerate(each for each in fetched if each.get("enabled", True)):
        owners[each["variable"]] = f"data_{number}"
        nodes[f"data_{number}"] = {"type": "external-data", "title": each.get("label") or each["variable"]}

    def with_references(text: str) -> str:
        text = text.replace("{{#pre_prompt#}}", settings.get("pre_prompt") or "")
        text = text.replace("{{#query#}}", "{{#sys.query#}}")
        return re.sub(
            r"\{\{(\w+)\}\}",
            lambda name: f"{{{{#{owners[name[1]]}.{name[1]}#}}}}" if name[1] in owners else name[0],
            text,
        )

    prompts = [each | {"text": with_references(each.get("text") or "")} for each in _prompts(settings, is_a_chat)]
    llm = {"type": "llm", "title": "LLM", "model": settings.get("model"), "prompt_template": prompts}
    llm |= {"memory": {} if is_a_chat else None, "vision": {"enabled": _takes_files(settings)}}
    if datasets := _datasets(settings):
        query = ["sys", "query"] if is_a_chat else ["start", settings.get("dataset_query_variable") or ""]
        nodes["knowledge"] = {"type": "knowledge-retrieval", "title": "Knowledge", "dataset_ids": datasets}
        nodes["knowledge"]["query_variable_selector"] = query
        llm["context"] = {"enabled": True, "variable_selector": ["knowledge", "result"]}
        if not any("{{#context#}}" in each["text"] for each in prompts):
            prompts.insert(0, {"role": "system", "text": "Answer from this where it helps:\n\n{{#context#}}"})
    if part_of(settings, "agent_mode", "enabled") or export.app.mode == "agent-chat":
        tools = [each for each in part_of(settings, "agent_mode", "tools") or [] if "tool_name" in each]
        llm |= {"tools": tools, "max_rounds": part_of(settings, "agent_mode", "max_iteration") or 10}
    nodes |= {"llm": llm, "answer": {"type": "answer", "title": "Answer", "answer": "{{#llm.text#}}"}}
    graph = {
        "nodes": [
            {"id": name, "data": data, "position": {"x": 300 * place}}
            for place, (name, data) in enumerate(nodes.items())
        ],
        "edges": [{"source": source, "target": target} for source, target in pairwise(nodes)],
    }
    return Flow.model_validate({"graph": graph, "features": settings})


def _prompts(settings: Json, is_a_chat: bool) -> list[Json]:
    if settings.get("prompt_type") != "advanced":
        return [{"role": "system" if is_a_chat else "user", "text": settings.get("pre_prompt")}]
    if part_of(settings, "model", "mode") == "completion":
        return [{"role": "user", "text": part_of(settings, "completion_prompt_config", "prompt", "text")}]
    return list(part_of(settings, "chat_prompt_config", "prompt") or [])


def _takes_files(settings: Json) -> bool:
    return bool(part_of(settings, "file_upload", "enabled") or part_of(settings, "file_upload", "image", "enabled"))


def _datasets(settings: Json) -> list[str]:
    """Early exports list them among the agent's tools."""
    listed = part_of(settings, "dataset_configs", "datasets", "datasets") or []
    entries = [*listed, *(part_of(settings, "agent_mode", "tools") or [])]
    return [each["dataset"].get("id") for each in entries if part_of(each, "dataset", "enabled")]
