"""Converts a whole export."""

from dataclasses import dataclass, field, replace

from pydantic import ValidationError

from tools.base.errors import Refusal, explain
from tools.base.languages import pick
from tools.base.phrases import in_every_language, join, t
from tools.base.values import Json, clean
from tools.templating import templates
from workflows.dify import export, features, graphs, layout, naming, notes, simple_apps
from workflows.dify.keys import Keys, typed_into
from workflows.dify.reading import App
from workflows.dify.report import Remark, Report
from workflows.dify.wiring import Wiring, is_a_note
from workflows.engine import validation
from workflows.engine.graph import LONGEST_NOTE, MAX_NOTES, Graph, written_nodes
from workflows.engine.plan import Plan


@dataclass
class Converted:
    bundle: dict[str, Json]  # it names the model, and does not define it
    remarks: list[Remark]
    secret_places: dict[str, str]  # for each secret, where in the export its value is
    secret_values: dict[str, str] = field(repr=False)  # of those whose value the export holds


def convert(content: bytes, model: str, slug: str = "") -> Converted:
    """Raises Refusal if the file cannot be read. A node that cannot be converted becomes a missing node instead."""
    read, report = export.read(content), Report()
    slug = slug or naming.slug_for(read.app.name)
    try:
        flow = read.workflow if read.workflow and read.app.mode in export.GRAPH_MODES else simple_apps.as_a_flow(read)
        app = App(read, flow, slug, model, report, Wiring(flow.graph, report), Keys(slug))
        graph = _graph_of(app)
    except export.MISSHAPEN:
        raise Refusal(t("The app's settings are not as Dify writes them. Export it again.")) from None
    tools = [app.keys.replaced_in(tool, by_references=True) for tool in app.tools]
    bundle = clean({"callboard": 1, "tools": tools, "workflows": [_without_keys(app, graph)]})
    _report_keys_in_code(bundle["workflows"][0], report)
    _add_problems(bundle, model, report)
    used = templates.fields_used(bundle["tools"], "secrets") | {name for name, held in app.keys.values.items() if held}
    places = {name: place for name, place in app.keys.places.items() if name in used}
    remarks = [replace(each, nodes=app.keys.replaced_in(each.nodes)) for each in report.remarks()]
    return Converted(bundle, remarks, places, {name: held for name, held in app.keys.values.items() if held})


def _graph_of(app: App) -> dict[str, Json]:
    drawing, about = graphs.drawing_of(app), app.export.app
    start = drawing.cards[0]
    drawing.cards += [replace(each, x=start.x, y=start.y + 1, width_in_dify=244) for each in features.to_supply(app)]
    drawn = layout.laid_out(drawing, [notes.note_of(node) for node in app.flow.graph.nodes if is_a_note(node)])
    if len(drawn["notes"]) > MAX_NOTES or any(len(note["text"]) > LONGEST_NOTE for note in drawn["notes"]):
        text = t(
            "Notes were cut to the first {count}, of {length:,} characters each.", count=MAX_NOTES, length=LONGEST_NOTE
        )
        app.report.add("changed", text)
    drawn["notes"] = [note | {"text": note["text"][:LONGEST_NOTE]} for note in drawn["notes"][:MAX_NOTES]]
    graph = {"slug": app.slug, "name": about.name, "description": about.description} | features.settings_of(app) | drawn
    return {name: each for name, each in graph.items() if each}


def _checked(graph: Json) -> Graph:
    try:
        return Graph.model_validate(graph)
    except ValidationError as error:
        raise Refusal(join("\n- ", [t("The app cannot become a workflow:"), *explain(error)[:10]])) from None


def _without_keys(app: App, graph: dict[str, Json]) -> Json:
    """Code that has lost its key would give wrong results, so it blocks publishing."""
    blanked, remark = (
        app.keys.replaced_in(graph),
        t("A key was also written outside its request, and was blanked out there."),
    )
    if blanked == graph:
        return graph
    _checked(blanked)  # before its nodes are walked
    app.report.add("secret", remark)
    for (_, before), (_, node) in zip(written_nodes(graph), written_nodes(blanked), strict=True):
        config, title = node.get("config", {}), node.get("title") or node["id"]
        if node != before and "body" not in config:
            app.report.add("secret", remark, title)
        if node["kind"] == "code" and config["code"] != before["config"]["code"]:
            needs = t("Python that holds a key, and only a tool may read a secret. Move that work into a tool.")
            app.report.add("supply", needs, title)
            kept = {"needs": in_every_language(needs), "original": config["code"], "arguments": config["arguments"]}
            node |= {"kind": "missing", "config": kept}
    return blanked


def _report_keys_in_code(graph: Json, report: Report) -> None:
    for _, node in written_nodes(graph):
        if node["kind"] == "code" and typed_into(node["config"]["code"]):
            text = t("The code seems to hold a key, which stays there. Only a tool can read a secret.")
            report.add("secret", text, node.get("title") or node["id"])


def _add_problems(bundle: dict[str, Json], model: str, report: Report) -> None:
    """Whatever else would block publishing, such as a comparison with a choice that an input does not have."""
    graph = _checked(bundle["workflows"][0])
    tools, models = {tool["name"]: tool for tool in bundle["tools"]}, {model: {"name": "any", "local": True}}
    nodes = dict(graph.walk())
    for finding in validation.findings(Plan.model_validate({"graph": graph, "tools": tools, "models": models})):
        node = nodes.get(finding.node or "")
        if finding.blocks and not (node and node.kind == "missing"):
            report.add("supply", finding.text, (pick(node.title) or node.id) if node else "")
