"""For each kind of Dify's node, the function that makes Callboard's. Loops are made in converting.py."""

from collections.abc import Callable

from workflows.dify.drawn import Made
from workflows.dify.kinds import code, flow, models, outside, requests, variables
from workflows.dify.reading import Place

MAKERS: dict[str, Callable[[Place], Made]] = {
    "start": flow.start,
    "iteration-start": flow.start,
    "loop-start": flow.start,
    "end": flow.end,
    "loop-end": flow.loop_end,
    "answer": flow.answer,
    "if-else": flow.if_else,
    "llm": models.llm,
    "agent": models.agent,
    "question-classifier": models.classifier,
    "parameter-extractor": models.extractor,
    "code": code.code,
    "http-request": requests.request,
    "template-transform": variables.template,
    "variable-aggregator": variables.aggregator,
    "variable-assigner": variables.aggregator,  # its old name
    "assigner": variables.assigner,
    "list-operator": variables.list_operator,
    "document-extractor": variables.document_extractor,
    "tool": outside.plugin,
    "knowledge-retrieval": outside.knowledge,
}
