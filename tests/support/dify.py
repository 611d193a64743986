"""Small exports in Dify's format."""

import json
from itertools import pairwise
from uuid import uuid4

MODEL = {"provider": "langgenius/openai/openai", "name": "gpt-4o", "mode": "chat", "completion_params": {}}


def node(node_id, kind, parent=None, at=None, **data):
    drawn = {"id": node_id, "type": "custom", "parentId": parent, "data": {"type": kind, "title": node_id, **data}}
    return drawn | ({"position": {"x": at[0], "y": at[1]}} if at else {})


def variables(**selectors):
    return [{"variable": name, "value_selector": path.split(".")} for name, path in selectors.items()]


def start(**types):
    """A name that ends in _ is optional."""
    fields = [{"variable": name, "type": kind, "required": not name.endswith("_")} for name, kind in types.items()]
    return node("in", "start", variables=fields)


def end(**selectors):
    return node("out", "end", outputs=variables(**selectors))


def answer(text, node_id="say", **data):
    return node(node_id, "answer", answer=text, **data)


def code(node_id, source, outputs, parent=None, options=(), **selectors):
    declared = {name: {"type": kind, "children": None} for name, kind in outputs.items()}
    settings = {"code_language": "python3", "code": source, "outputs": declared, "variables": variables(**selectors)}
    return node(node_id, "code", parent, **settings | dict(options))


def constants(node_id, **typed_values):
    """A code node that gives these values, each as (type, value)."""
    given = {name: value for name, (_, value) in typed_values.items()}
    return code(node_id, f"def main():\n    return {given!r}", {name: kind for name, (kind, _) in typed_values.items()})


def template(node_id, text, parent=None, **selectors):
    return node(node_id, "template-transform", parent, template=text, variables=variables(**selectors))


def llm(node_id, *messages, **data):
    prompts = [{"role": role, "text": text} for role, text in messages]
    return node(node_id, "llm", **{"model": MODEL, "prompt_template": prompts} | data)


def condition(path, operator, value=""):
    return {"variable_selector": path.split("."), "comparison_operator": operator, "value": value}


def if_else(node_id, *conditions, parent=None):
    case = {"case_id": "true", "logical_operator": "and", "conditions": list(conditions)}
    return node(node_id, "if-else", parent, cases=[case])


def assigner(node_id, *changes, parent=None):
    """Each change is a variable, an operation and a value, which is a variable if it begins with @."""

    def item(target, operation, value=None):
        is_read = str(value).startswith("@")
        given = (
            {"input_type": "variable", "value": value[1:].split(".")}
            if is_read
            else {"input_type": "constant", "value": value}
        )
        return {"variable_selector": target.split("."), "operation": operation, **given}

    return node(node_id, "assigner", parent, version="2", items=[item(*each) for each in changes])


def http(node_id, url, method="get", body=None, **data):
    kind, content = body or ("none", [])
    content = [{"type": "text", "value": content}] if isinstance(content, str) else content
    return node(node_id, "http-request", method=method, url=url, body={"type": kind, "data": content}, **data)


def export(*nodes, wires=None, mode="advanced-chat", name=None, **parts):
    """Wires are "from to" or "from handle to", with commas between. Without them the nodes follow one another."""
    listed = [each.split() for each in wires.split(",")] if wires else pairwise(each["id"] for each in nodes)
    edges = [
        {"source": each[0], "target": each[-1], "sourceHandle": each[1] if len(each) == 3 else "source"}
        for each in listed
    ]
    placed = [{"position": {"x": 300 * place, "y": 0}} | each for place, each in enumerate(nodes)]
    return as_a_file(mode, name, workflow={"graph": {"nodes": placed, "edges": edges}, **parts})


def as_a_file(mode, name=None, **parts):
    app = {"name": name or f"App {uuid4().hex[:8]}", "mode": mode}
    return json.dumps({"kind": "app", "version": "0.4.0", "app": app, **parts}).encode()
