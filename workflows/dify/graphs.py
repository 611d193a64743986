"""Converts the nodes of the app, or of one of its loops, and connects them."""

from contextlib import suppress
from dataclasses import replace

from tools.base.errors import Failure
from tools.base.phrases import t
from tools.base.values import Json, as_text
from tools.templating import templates
from workflows.dify import conditions, naming, values
from workflows.dify.drawn import Card, Drawing, Made
from workflows.dify.export import MISSHAPEN, Node
from workflows.dify.kinds import MAKERS, outside
from workflows.dify.kinds.flow import DONE
from workflows.dify.reading import TURNS, App, NotCarried, Place, typed
from workflows.dify.values import Value, constant, step_to
from workflows.dify.wiring import ON_FAILURE, ON_SUCCESS, STARTS, TOP
from workflows.nodes.repeat import MAX_ROUNDS

MOST_IN_PARALLEL = 20
_STEMS = {"if-else": "branch", "question-classifier": "classify", "parameter-extractor": "extract", "end": "done"}
_STEMS |= {"template-transform": "template", "http-request": "request", "knowledge-retrieval": "knowledge"}
_STEMS |= {"variable-aggregator": "first_of", "variable-assigner": "first_of", "assigner": "assign", "loop": "repeat"}
_STEMS |= {"document-extractor": "document", "list-operator": "filter", "iteration": "each"}


def drawing_of(app: App) -> Drawing:
    for node in app.wiring.nodes.values():
        usual = _STEMS.get(node.kind) or naming.identifier(node.kind, "node")
        stem = naming.identifier(node.title, usual)
        is_the_start = node.kind in STARTS and all(
            app.ids.get(each.id) != "start" for each in app.wiring.inside[node.parent]
        )
        app.ids[node.id] = "start" if is_the_start else app.new_id(usual if stem in naming.NOT_FOR_NODES else stem)
    drawing = _graph(app, TOP)
    if app.counts_turns:
        # Until Dify 1.8, whose exports are of version 0.4, the first turn was number 0.
        first = 0 if app.export.version.startswith(("0.1", "0.2", "0.3")) else 1
        app.report.add(
            "changed", t("sys.dialogue_count is counted by a node after the start, from {first}.", first=first)
        )
        counted = {TURNS: f"{{{{ vars.{TURNS} | default({first - 1}) + 1 }}}}"}
        _put_after_the_start(drawing, Card(app.new_id("count_turns"), "set", {"values": counted}))
    return drawing


def _graph(app: App, loop: str) -> Drawing:
    nodes, drawing = sorted(app.wiring.inside[loop], key=lambda node: node.kind not in STARTS), Drawing()
    for node in nodes:
        app.made[node.id] = _made(Place(app, node))
    written = {node_id: place for place, node_id in enumerate(app.wiring.nodes)}
    # Where two ends give the same output, the one that runs last wins in Dify, and the one that is listed last here.
    depth = {node.id: len(app.wiring.earlier[node.id]) if node.kind == "end" else 0 for node in nodes}
    for node in sorted(nodes, key=lambda node: (node.kind not in STARTS, depth[node.id], written[node.id])):
        _draw(app, node, drawing)
    return drawing


def _made(place: Place) -> Made:
    make = {"iteration": _iteration, "loop": _loop}.get(place.node.kind) or MAKERS.get(place.node.kind, outside.unknown)
    try:
        made = make(place)
    except NotCarried as reason:
        return outside.in_place_of(place, str(reason))
    except MISSHAPEN:
        return outside.in_place_of(place, t("Its settings are incomplete, or not as Dify writes them. Build it again."))
    if (
        made.kind == "code"
        and isinstance(retries := place.data.get("retry_config"), dict)
        and retries.get("retry_enabled")
    ):
        place.remark(t("Its retries were left out: code has no network here, so it would fail the same way again."))
    return made


def _draw(app: App, node: Node, drawing: Drawing) -> None:
    made, own_id = app.made[node.id], app.ids[node.id]
    ports = {handle: list(each) for handle, each in made.ports.items()}
    if node.strategy == ON_FAILURE:
        ports[ON_FAILURE] = ["error"]
    elif node.strategy == "default-value" and ON_SUCCESS in ports:
        ports[ON_SUCCESS].append("error")
    shown = {port for each in ports.values() for port in each} - {"out"}
    card = Card(
        own_id, made.kind, made.config, node.title, as_text(node.data.get("desc") or "").strip(), len(shown | {"error"})
    )
    card.body, card.x, card.y, card.width_in_dify = made.body, node.position.x, node.position.y, node.width
    drawing.cards.append(card)
    drawing.cards += [replace(each, x=card.x, y=card.y + 1, width_in_dify=node.width) for each in made.beside]
    exits = [(own_id, port, handle) for handle, each in ports.items() for port in each]
    for place, (first, second) in enumerate(zip(made.before, [*made.before[1:], card], strict=False)):
        drawing.cards.append(replace(first, x=card.x - len(made.before) + place, y=card.y))
        drawing.edges.append((first.id, "else" if first.kind == "branch" else "out", second.id))
        exits += [(first.id, "skip", ON_SUCCESS)] if first.kind == "branch" else []
    for source, port, handle in exits:
        targets = [edge.target for edge in app.wiring.out_of[node.id] if edge.handle == handle]
        drawing.edges += [(source, port, _way_into(app, target)) for target in targets]
        if not targets and node.parent:  # a round has a result whichever way it goes
            drawing.edges.append((source, port, "end"))
        elif not targets and port == "error":  # with no edge there, the run would fail
            drawing.cards.append(
                end := Card(app.new_id("after_error"), "end", {}, x=card.x + node.width, y=card.y + 90)
            )
            drawing.edges.append((source, port, end.id))


def _way_into(app: App, node_id: str) -> str:
    before = app.made[node_id].before
    return before[0].id if before else app.ids[node_id]


def _put_after_the_start(drawing: Drawing, card: Card) -> None:
    start = drawing.cards[0]
    drawing.cards.append(replace(card, x=start.x + start.width_in_dify, y=start.y))
    drawing.edges = [
        (card.id if source == start.id else source, port, target) for source, port, target in drawing.edges
    ]
    drawing.edges.insert(0, (start.id, "out", card.id))


def _with_its_end(place: Place, body: Drawing, output: Json) -> Drawing:
    last = max(body.cards, key=lambda card: card.x + card.width_in_dify)
    # Of several ends' outputs the last wins, so this comes before any that ends the loop early.
    body.cards.insert(1, Card("end", "end", {"output": output}, x=last.x + last.width_in_dify + 56, y=last.y))
    if not any(target == "end" for *_, target in body.edges):
        body.edges.append(("start", "out", "end"))
    if keeper := place.app.kept_rounds.get(place.node.id):
        kept = {
            name: f"{{{{ {name} }}}}" for name in ("index", "item") if name == "index" or place.node.kind == "iteration"
        }
        _put_after_the_start(body, Card(keeper, "set", {"keep": "run", "values": kept}))
    return body


def _iteration(place: Place) -> Made:
    app, data, items = place.app, place.data, place.value(place.data.get("iterator_selector"))
    may_be_null = items.item_type not in ("file", "passage")
    item = Value("item", items.item_type, may_be_null=may_be_null)
    made = app.made[place.node.id] = Made("each", outputs={"item": item})
    body = _graph(app, place.node.id)
    result = Place(app, place.node, after_a_round=True).value(data.get("output_selector"))
    made.body = _with_its_end(place, body, values.given(result))
    wanted = int(data.get("parallel_nums") or 10) if data.get("is_parallel") else 1
    if wanted > MOST_IN_PARALLEL:
        place.remark(t("It runs {limit} items at a time, which is the most here.", limit=MOST_IN_PARALLEL))
    is_plain = items.type.startswith("array") and not items.may_be_null
    made.config = {"items": (items if is_plain else items.through("list")).template}
    made.config["parallel"] = min(max(wanted, 1), MOST_IN_PARALLEL)
    output, mode = Value(f"{place.id}.results", f"array[{result.type}]"), data.get("error_handle_mode")
    if mode in ("continue-on-error", "remove-abnormal-output"):
        made.config["keep_going"] = True
    if mode == "remove-abnormal-output":
        output = output.through('reject("none")', output.type)
    made.outputs = {"output": _flattened(output, result.type) if data.get("flatten_output", True) else output}
    return made


def _flattened(results: Value, kind: str) -> Value:
    """If the results that are not null are all lists, and there is one, Dify joins those and drops the nulls."""
    if kind and not kind.startswith("array"):
        return results
    given = results.through('reject("none")').expression
    are_lists = given if kind else f'{given} and not {given} | reject("sequence")'
    return Value(f"({given} | flatten if {are_lists} else {results.expression})", kind or "array")


def _loop(place: Place) -> Made:
    """Its variables are kept among the conversation's, which a node before it sets afresh."""
    app, data, first, outputs = place.app, place.data, dict[str, Value](), dict[str, Value]()
    for each in data.get("loop_variables") or []:
        name, kind = f"{place.id}_{each['label']}", as_text(each.get("var_type") or "")
        is_read = each.get("value_type") == "variable"
        first[name] = (
            place.value(each.get("value")) if is_read else constant(typed(each.get("value"), kind))
        ).or_null()
        outputs[each["label"]] = Value("vars" + step_to(name), kind, first[name].may_be_null)
    made = app.made[place.node.id] = Made("repeat", outputs=outputs, ports={ON_SUCCESS: ["out"]})
    body = _graph(app, place.node.id)
    after = Place(app, place.node, after_a_round=True)
    breaks = data.get("break_conditions") or []
    tests = [conditions.test_for(after, each).as_expression for each in breaks]
    is_done = conditions.any_or_all(tests, data.get("logical_operator"))
    made.body = _with_its_end(place, body, {DONE: f"{{{{ {is_done} }}}}"} if breaks else None)
    rounds = int(data.get("loop_count") or 1)
    made.config = {"max_rounds": min(max(rounds, 1), MAX_ROUNDS)}
    if breaks or any(node.kind == "loop-end" for node in app.wiring.inside[place.node.id]):
        made.config["until"] = [{"left": f"{{{{ result.{DONE} }}}}", "op": "==", "right": True}]
        made.ports = {ON_SUCCESS: ["out", "limit"]}
    if first:
        place.remark(t("Its variables are kept with the conversation's, which together may hold 100,000 characters."))
        initial = {name: values.given(value) for name, value in first.items()}
        made.before.append(Card(app.new_id(f"before_{place.id}"), "set", {"values": initial}))
    if early := _tested_before_it(place, breaks, tests, first):
        cases = [{"port": "skip", "all": [conditions.Test(early).as_condition]}]
        made.before.append(Card(app.new_id(f"skip_{place.id}"), "branch", {"cases": cases}, ports=2))
    made.outputs = outputs | {"loop_round": Value(f"{place.id}.results | default([]) | length", "number")}
    return made


def _tested_before_it(place: Place, breaks: list[Json], tests: list[str], first: dict[str, Value]) -> str:
    """The condition on which Dify plays no round at all, unless that cannot hold.

    Dify tries the break conditions in order, and gives up at the first that reads a node inside the loop.
    """
    inside = {place.app.ids[node.id] for node in place.app.wiring.inside[place.node.id]} | {"index"}
    ready = []
    for test in tests:
        if inside & templates.names_used(f"{{{{ {test} }}}}"):
            break
        ready.append(test)
    operator = place.data.get("logical_operator")
    if not ready or (operator != "or" and len(ready) < len(breaks)):
        return ""
    early = conditions.any_or_all(ready, operator)
    known = {name: value.known[0] for name, value in first.items() if value.known}
    with suppress(Failure):  # it reads what only a run knows
        if "default(" not in early and not templates.render(f"{{{{ {early} }}}}", {"vars": known}):
            return ""
    return early
