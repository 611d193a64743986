"""A new workflow from the small local model, which cannot write a graph.

It only names the assistant and picks among the likeliest tools, held to a schema. The description itself becomes the
instructions of one LLM node.
"""

from collections.abc import Mapping

from pydantic import ValidationError

from tools.base.definition import Definition
from tools.base.errors import explain
from tools.base.phrases import t
from tools.base.values import dump, shorten
from tools.contract import ToolSpec
from tools.search.catalogue import Catalogue
from workflows.drafting import edits, material
from workflows.drafting.edits import Edit, Unusable
from workflows.engine.graph import Graph
from workflows.engine.history import said
from workflows.llm.prompt import Prompt
from workflows.nodes.llm import STARTER_PROMPT

TOOLS_OFFERED = 4
LONGEST_DESCRIPTION = 160

_BRIEF = """You set up an assistant. Reply with JSON: "name" is a title of two or three words for the assistant, and \
"tools" lists the tools that it needs for its job, and no others."""


# Without these it lists every tool that it is shown.
_SAMPLE_TOOLS = {
    "find_book": "Finds a book in the library.",
    "lend_book": "Lends a book to a member.",
    "pay_fine": "Pays a member's fine.",
    "list_rooms": "Lists the free study rooms.",
}
_SAMPLES = {
    "Tell people which study rooms are free": {"name": "Room finder", "tools": ["list_rooms"]},
    "Tell jokes": {"name": "Joke teller", "tools": []},
    "Find books and lend them": {"name": "Lending desk", "tools": ["find_book", "lend_book"]},
}


class _Choice(Definition):
    name: str
    tools: list[str]


def prompt(request: str, tools: Mapping[str, ToolSpec]) -> Prompt:
    names = Catalogue(list(tools.values())).search(request, TOOLS_OFFERED)
    chosen = {"type": "array", "items": {"enum": names} if names else {"type": "string"}, "maxItems": len(names)}
    schema = {
        "type": "object",
        "properties": {"name": {"type": "string", "maxLength": 40}, "tools": chosen},
        "required": ["name", "tools"],
        "additionalProperties": False,
    }
    samples = [
        [said("user", _question(_SAMPLE_TOOLS, job)), said("assistant", dump(choice))]
        for job, choice in _SAMPLES.items()
    ]
    described, job = material.without_secrets([{name: tools[name].description for name in names}, request])
    return Prompt(_BRIEF, samples, [said("user", _question(described, job))], output_schema=schema)


def _question(tools: Mapping[str, str], job: str) -> str:
    listed = "\n".join(f"- {name}: {shorten(text, LONGEST_DESCRIPTION)}" for name, text in tools.items())
    return f"Tools:\n{listed}\n\nThe assistant's job: {job}"


def read(reply: str, request: str, graph: Graph) -> Edit:
    try:
        choice = _Choice.model_validate(edits.json_in(reply))
    except ValidationError as error:
        raise Unusable(*explain(error)) from None
    job = material.without_secrets(request).replace("{", "(").replace("}", ")")  # or it would be read as a template
    config = {"system": f"{STARTER_PROMPT}\n\nYour job: {job}", "tools": list(dict.fromkeys(choice.tools))}
    edit = Edit.model_validate(
        {
            "settings": {"name": graph.name or choice.name.strip()},
            "nodes": [{"id": "assistant", "kind": "llm", "config": config}],
            "connect": [{"from": "start", "to": "assistant"}],
        }
    )
    summary = t("One LLM node, with your description as its instructions. Check the tools that the model picked.")
    return edit.model_copy(update={"summary": summary})
