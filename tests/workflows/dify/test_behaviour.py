"""An imported app runs as it did in Dify."""

import json
import re

import pytest

from tests.support import bundles
from tests.support.backend import as_json, says
from tests.support.dify import (
    MODEL,
    answer,
    as_a_file,
    assigner,
    code,
    condition,
    constants,
    end,
    export,
    http,
    if_else,
    llm,
    node,
    start,
    template,
)
from tests.support.uploads import parts_of, picture, upload
from tools import secrets
from workflows.dify.converting import convert


@pytest.fixture
def publish(admin, backend):
    def published(content):
        converted = convert(content, "scripted")
        for name, value in converted.secret_values.items():
            secrets.store(name, value)
        return admin.publish(converted.bundle | {"models": [bundles.model(backend, vision=True)]})

    return published


@pytest.fixture
def output_of(admin, publish):
    def output(*nodes, inputs=None, **parts):
        run = admin.run(publish(export(*nodes, mode="workflow", **parts)), inputs=inputs or {})
        assert run["status"] == "succeeded", run["error"]
        return run["output"]

    return output


def said(prompt):
    return [(each["role"], each["content"]) for each in prompt["messages"]]


VALUES = {
    "text": ("string", "SKU one"),
    "space": ("string", " "),
    "no_text": ("string", None),
    "zero": ("number", 0),
    "no_number": ("number", None),
    "yes": ("boolean", True),
    "words": ("array[string]", ["a", "é"]),
    "rows": ("array[object]", [{"n": 1, "ok": True}]),
    "nobody": ("array[string]", []),
    "order": ("object", {"名": 1}),
}


def test_conditions_mind_case_null_and_emptiness_as_in_dify(output_of):
    holding = [
        ("text", "contains", "SKU"),
        ("text", "not contains", "sku"),
        ("no_text", "not contains", "x"),
        ("text", "start with", "SKU"),
        ("text", "is", "SKU one"),
        ("text", "is not", "{{#v.space#}}"),
        ("zero", "empty"),
        ("space", "not empty"),
        ("zero", "≥", "0"),
        ("zero", "<", "0.5"),
        ("zero", "=", "{{#v.zero#}}"),
        ("no_text", "null"),
        ("yes", "is", "true"),
        ("words", "contains", "a"),
        ("words", "all of", ["é", "a"]),
        ("text", "in", ["SKU one"]),
        ("no_text", "not in", ["x"]),
    ]
    failing = [
        ("text", "contains", "sku"),
        ("text", "end with", "ONE"),
        ("no_text", "start with", "x"),
        ("no_text", "is", "x"),
        ("no_text", "is not", "x"),
        ("no_number", "≠", "1"),
        ("no_number", "<", "1"),
        ("space", "empty"),
        ("words", "contains", "A"),
        ("words", "all of", ["a", "b"]),
    ]
    cases = holding + failing
    tests = [if_else(f"t{n}", condition(f"v.{name}", *rest)) for n, (name, *rest) in enumerate(cases)]
    wires = ",".join(["in v", *(f"v t{n},t{n} true out,t{n} false out" for n in range(len(cases)))])
    results = end(**{f"t{n}": f"t{n}.result" for n in range(len(cases))})
    output = output_of(start(), constants("v", **VALUES), *tests, results, wires=wires)
    assert [each for n, each in enumerate(cases) if output[f"t{n}"]] == holding


def test_a_condition_on_a_skipped_node_fails_the_run(admin, publish):
    nodes = (
        if_else("a", condition("sys.query", "is", "x")),
        template("t", "x"),
        if_else("b", condition("t.output", "empty")),
    )
    slug = publish(export(start(), *nodes, answer("Done"), wires="in a,a true t,t b,a false b,b false say"))
    assert admin.run(slug, "x")["answer"] == "Done"
    assert "t.values.output is not defined" in admin.run(slug, "y")["error"]


def test_a_condition_on_the_wrong_type_fails_the_run(admin, publish):
    cases = [
        ("zero", "is not", "0"),
        ("text", "≠", "1"),
        ("order", "contains", "名"),
        ("text", "in", "SKU one two"),
        ("order.名", "is", "1"),
        ("order.名", "=", "01"),
    ]
    tests = [
        if_else(f"t{n}", condition("sys.query", "is", str(n)), condition(f"v.{name}", *rest))
        for n, (name, *rest) in enumerate(cases)
    ]
    wires = ",".join(["in v,t5 true say", *(f"v t{n}" for n in range(len(cases)))])
    slug = publish(export(start(), constants("v", **VALUES), *tests, answer("Equal"), wires=wires))
    *failed, fitting = (admin.run(slug, str(n)) for n in range(len(cases)))
    assert all("is not of the type" in run["error"] for run in failed)
    assert fitting["answer"] == "Equal"


def test_a_float_from_code_keeps_its_point(admin, publish):
    numbers = constants("v", half=("number", 2.0), whole=("number", 2))
    assert admin.run(publish(export(start(), numbers, answer("{{#v.half#}} {{#v.whole#}}"))))["answer"] == "2.0 2"


def test_of_two_ends_the_later_one_wins(output_of):
    late, early = end(x="b.output"), end(x="a.output", y="a.output") | {"id": "early"}
    nodes = start(), template("a", "A"), template("b", "B"), late, early
    assert output_of(*nodes, wires="in a,a b,b out,a early") == {"x": "B", "y": "A"}


def test_text_that_looks_like_a_template_stays_text(admin, backend, publish):
    backend.answers = [as_json("ok")]
    text = "{{ 7*7 }} {% if %} {# c #} }} {{ secrets.KEY }} {"
    nodes = (
        if_else("if", condition("sys.query", "is", text)),
        template("t", "{{ a }}{{ b | trim }}", a="conversation.kept", b="env.TEXT"),
        http("send", backend.url, "post", ("json", json.dumps([text, "{{#sys.query#}}"])), headers=f"X-Text:{text}"),
        answer(text + "{{#sys.query#}}{{#t.output#}}"),
    )
    held = {"conversation_variables": [{"name": "kept", "value": text}]}
    held["environment_variables"] = [{"name": "TEXT", "value": text}]
    slug = publish(export(start(), *nodes, wires="in if,if true t,t send,send say", **held))
    assert admin.run(slug, text)["answer"] == text * 4
    assert [(each.json, each.headers["X-Text"]) for each in backend.shop_requests] == [([text, text], text)]


def test_values_become_text_in_one_way_for_a_prompt_and_in_another_for_an_answer(admin, backend, publish):
    backend.script = [says("Fine.")]
    text = "|".join(f"{{{{#v.{name}#}}}}" for name in ("no_text", "yes", "words", "rows", "nobody", "order", "order.x"))
    nodes = constants("v", **VALUES), llm("ask", ("user", "{{ a }} {% b %} {# {" + text)), answer(text + "{{#9.gone#}}")
    run = admin.run(publish(export(start(), *nodes)))
    asked = """{{ a }} {% b %} {# {|True|["a", "é"]|[{'n': 1, 'ok': True}]||{"名": 1}|v.order.x"""
    assert said(backend.prompts[0]) == [("user", asked)]
    assert run["answer"] == "|True|- a\n- é|- {'n': 1, 'ok': True}||{\n  \"名\": 1\n}|v.order.x9.gone"


def test_successive_answers_are_one_message_that_streams(admin, backend, publish):
    backend.script = [says("Fine."), says("Again.")]
    nodes = (
        answer("<", "first"),
        constants("v", x=("array[string]", ["a", "b"])),
        node("each", "iteration", iterator_selector=["v", "x"], start_node_id="item"),
        answer("{{#each.item#}},", "item", parent="each"),
        llm("ask", memory={}),
        answer("{{#ask.text#}} >"),
    )
    run = admin.run(publish(export(start(), *nodes, wires="in first,first v,v each,each ask,ask say")), "one")
    assert run["answer"] == "<a,b,Fine. >"
    deltas = [event for event in admin.events(run) if event["type"] == "text.delta"]
    assert "".join(each["text"] for each in deltas if each["message_id"].startswith("ask/")) == "Fine."
    admin.reply(run, "two")
    assert said(backend.prompts[1]) == [("user", "one"), ("assistant", run["answer"]), ("user", "two")]


def test_a_model_is_sent_its_parameters_and_only_its_own_prompt(output_of, backend):
    backend.script = [says("Fine.")]
    parameters = {"temperature": 0.2, "max_tokens": 50, "top_p": 0.5, "stop": ["\n"]}
    output_of(start(), llm("ask", ("system", "S"), ("user", "U"), model=MODEL | {"completion_params": parameters}))
    [asked] = backend.prompts
    assert {name: asked[name] for name in parameters} == parameters
    assert said(asked) == [("system", "S"), ("user", "U")]


def test_a_join_waits_for_every_side_that_runs(admin, publish):
    sides = template("a", "A"), template("b", ""), template("c", "C")
    first = node("first", "variable-aggregator", variables=[["a", "output"], ["b", "output"], ["c", "output"]])
    both = answer("[{{#first.output#}}]{{#a.output#}}{{#c.output#}}")
    wires = "in if,in c,if true a,if false b,a first,b first,c first,first say"
    slug = publish(export(start(), if_else("if", condition("sys.query", "is", "a")), *sides, first, both, wires=wires))
    assert [admin.run(slug, message)["answer"] for message in "ab"] == ["[A]AC", "[]C"]


def test_an_aggregator_has_groups_and_an_old_branch_has_no_cases(output_of):
    groups = {"group_enabled": True, "groups": [{"group_name": "Group1", "variables": [["t", "output"], ["in", "x"]]}]}
    old = node("if", "if-else", logical_operator="or", conditions=[condition("in.x", "is", "no")])
    nodes = (
        old,
        template("t", "T"),
        node("g", "variable-assigner", advanced_settings=groups),
        end(x="g.Group1.output", t="t.output"),
    )
    wires = "in if,if true t,t g,if false g,g out"
    assert output_of(start(x="text-input"), *nodes, wires=wires, inputs={"x": "X"}) == {"x": "X", "t": None}


def test_a_jinja_template_keeps_its_own_names_and_plain_jinjas_ways(output_of):
    text = "{% for row in message %}{{ row.n }}{{ row.gone }} {{ row }}{% endfor %}\r\n{{ v }}{{ inputs }}{{ never }}\n"
    rendered = template("t", text, message="v.rows", v="v.no_text", inputs="in.x")
    output = output_of(start(x="number"), constants("v", **VALUES), rendered, end(t="t.output"), inputs={"x": 5})
    assert output == {"t": "1 {'n': 1, 'ok': True}\nNone5"}


def test_code_has_to_give_just_its_outputs(admin, publish):
    echo = code("c", "def main(text):\n    return json.loads(text)", {"n": "number"}, text="sys.query")
    slug = publish(export(start(), echo, answer("{{#c.n#}}")))
    runs = [admin.run(slug, json.dumps(each)) for each in ({"n": 1}, {"n": None}, {}, {"n": "1"}, {"n": 1, "m": 2})]
    assert [run["status"] for run in runs] == ["succeeded"] * 2 + ["failed"] * 3


def test_a_failure_takes_its_branch_or_its_default_value(admin, publish):
    def dividing(node_id, **options):
        return code(
            node_id,
            "def main(x):\n    return {'r': [1 // int(x)]}",
            {"r": "array[number]"},
            None,
            options,
            x="sys.query",
        )

    default = [{"key": "r", "type": "array[number]", "value": "[7]"}]
    first = dividing("a", error_strategy="default-value", default_value=default)
    nodes = first, dividing("b", error_strategy="fail-branch"), dividing("c", error_strategy="fail-branch")
    answers = answer("{{#a.r#}} {{#b.r#}}"), answer("{{#a.r#}} {{#b.error_message#}}", "sorry")
    slug = publish(export(start(), *nodes, *answers, wires="in a,in c,a b,b say,b fail-branch sorry"))
    assert admin.run(slug, "1")["answer"] == "- 1 - 1"
    run = admin.run(slug, "0")
    assert run["status"] == "succeeded"
    assert run["answer"].startswith("- 7 ZeroDivisionError")


def test_a_model_sees_only_its_memorys_turns(admin, backend, publish):
    backend.script = [says(words) for words in ("a1", "b1", "a2", "b2", "a3", "b3")]
    memory = {"window": {"enabled": True, "size": 1}, "query_prompt_template": "Q: {{#sys.query#}}"}
    shots = ("system", "Be brief."), ("user", "Hi"), ("assistant", "Ho")
    nodes = llm("a", ("system", "Only {{#sys.query#}}")), llm("b", *shots, memory=memory), answer("{{#b.text#}}")
    run = admin.reply(admin.reply(admin.run(publish(export(start(), *nodes)), "one"), "two"), "three")
    assert run["answer"] == "b3"
    assert said(backend.prompts[4]) == [("user", "Only three")]
    assert said(backend.prompts[5]) == [*shots, ("user", "two"), ("assistant", "b2"), ("user", "Q: three")]
    deltas = [event for event in admin.events(run) if event["type"] == "text.delta"]
    assert all(event["message_id"].startswith("b/") for event in deltas)  # the model's own words, as they come


def test_structured_output_and_a_jinja_prompt(output_of, backend):
    backend.script = [says('{"city": "Oslo"}')]
    schema = {"type": "object", "properties": {"city": {"type": "string"}}, "required": ["city"]}
    asking = llm("ask", structured_output_enabled=True, structured_output={"schema": schema})
    asking["data"]["prompt_template"] = [{"role": "user", "edition_type": "jinja2", "jinja2_text": "{{ x | upper }}"}]
    asking["data"]["prompt_config"] = {"jinja2_variables": [{"variable": "x", "value_selector": ["in", "x"]}]}
    output = output_of(start(x="paragraph"), asking, end(city="ask.structured_output.city"), inputs={"x": "where"})
    assert (output, said(backend.prompts[0])[1:]) == ({"city": "Oslo"}, [("user", "WHERE")])


def test_a_classifier_falls_back_on_its_first_class(admin, backend, publish):
    backend.script = [says("退款"), says("Hmm."), says("No idea.")]
    classes = [{"id": "1", "name": "Anything that is not about money, " * 3}, {"id": "2", "name": "退款"}]
    sort = node(
        "sort", "question-classifier", model=MODEL, classes=classes, query_variable_selector=["in", "sys.query"]
    )
    answers = answer("other {{#sort.class_id#}}", "a"), answer("{{#sort.class_name#}} {{#sort.class_label#}}", "b")
    slug = publish(export(start(), sort, *answers, wires="in sort,sort 1 a,sort 2 b"))
    assert [admin.run(slug)["answer"] for _ in range(2)] == ["退款 CLASS 2", "other 1"]
    assert "unclear" not in json.dumps(backend.prompts)


def test_a_bad_extraction_succeeds_with_blank_values(admin, backend, publish):
    backend.script = [says('{"city": "Oslo"}'), says('{"days": 2}'), *[says("Pardon?")] * 3]
    wanted = [{"name": "city", "type": "string", "required": True}, {"name": "days", "type": "number"}]
    extract = node("x", "parameter-extractor", model=MODEL, query=["sys", "query"], parameters=wanted)
    slug = publish(export(start(), extract, answer("{{#x.__is_success#}}/{{#x.city#}}/{{#x.days#}}")))
    assert [admin.run(slug)["answer"] for _ in range(3)] == ["1/Oslo/0", "0//2", "0//0"]


def test_conversation_variables_begin_at_their_values_and_last(admin, publish):
    kept = [
        {"name": "n", "value_type": "number", "value": 10},
        {"name": "seen", "value_type": "array[string]", "value": ["x"]},
    ]
    kept.append({"name": "last", "value_type": "string", "value": "{{ none }}"})
    changes = ("conversation.n", "+=", 1), ("conversation.n", "*=", 2), ("conversation.seen", "append", "@sys.query")
    old = node(
        "old", "assigner", assigned_variable_selector=["conversation", "last"], input_variable_selector=["sys", "query"]
    )
    before = template("t", "{{ last }}", last="conversation.last")
    shown = answer("{{#sys.dialogue_count#}} {{#conversation.n#}} {{#t.output#}} {{#conversation.seen#}}")
    nodes = before, assigner("set", *changes, ("conversation.seen", "remove-first")), old, shown
    run = admin.run(publish(export(start(), *nodes, conversation_variables=kept)), "a")
    assert [run["answer"], admin.reply(run, "b")["answer"]] == ["1 22 {{ none }} - a", "2 46 a - b"]


def test_a_list_is_filtered_ordered_and_cut(output_of):
    def listing(node_id, **steps):
        return node(
            node_id,
            "list-operator",
            variable=["v", "x"],
            **{name: {"enabled": True, **each} for name, each in steps.items()},
        )

    having = {"conditions": [{"comparison_operator": "contains", "value": "a"}]}
    nodes = (
        listing("a", filter_by=having, order_by={"value": "desc"}, limit={"size": 2}),
        listing("b", extract_by={"serial": "2"}),
    )
    words = constants("v", x=("array[string]", ["ab", "A", "Za", "ba"]))
    output = output_of(start(), words, *nodes, end(a="a.result", last="a.last_record", b="b.first_record"))
    assert output == {"a": ["ba", "ab"], "last": "ab", "b": "A"}


def test_files_are_told_apart_read_shown_and_sent_on(admin, backend, publish):
    backend.script = [says("Red."), says("Blind.")]
    backend.answers = [as_json("ok")]
    photos = {"file_upload": {"enabled": True, "allowed_file_types": ["image"]}}
    images = {"enabled": True, "conditions": [{"key": "type", "comparison_operator": "in", "value": ["image"]}]}
    has_png = condition("sys.files", "contains") | {
        "sub_variable_condition": {"conditions": [{"key": "extension", "comparison_operator": "is", "value": "png"}]}
    }
    nodes = (
        if_else("if", has_png),
        node("images", "list-operator", variable=["sys", "files"], filter_by=images),
        node("read", "document-extractor", variable_selector=["in", "doc"]),
        llm("see", ("user", "What?"), vision={"enabled": True, "configs": {"variable_selector": ["images", "result"]}}),
        llm("blind", ("user", "And?")),
        http("send", backend.url, "post", ("form-data", [{"key": "f", "type": "file", "file": ["in", "doc"]}])),
        answer("{{#in.doc.name#}}: {{#read.text#}} {{#in.other_#}}{{#see.text#}}"),
    )
    wires = "in if,if true images,images read,read see,see blind,blind send,send say"
    slug = publish(export(start(doc="file", other_="file"), *nodes, wires=wires, features=photos))
    files = [upload(admin, "a.png", picture()), upload(admin, "b.txt", b"Unread")]
    run = admin.run(slug, inputs={"doc": upload(admin, "notes.txt", b"Hello")}, files=files)
    assert run["answer"] == "notes.txt: Hello Red.", run["error"]
    assert "image_url" in json.dumps(backend.prompts[0])
    assert "Unread" not in json.dumps(backend.prompts)
    assert said(backend.prompts[1]) == [("user", "And?")]
    assert parts_of(backend.shop_requests[0]) == [("notes.txt", "text/plain", b"Hello")]


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"error_handle_mode": "continue-on-error", "flatten_output": False}, [[4, 0], None, [2, 2]]),
        ({"error_handle_mode": "continue-on-error"}, [4, 0, 2, 2]),
        ({"error_handle_mode": "remove-abnormal-output", "is_parallel": True}, [4, 0, 2, 2]),
    ],
)
def test_an_iteration_keeps_its_order_and_its_way_with_errors(output_of, options, expected):
    each = node(
        "each", "iteration", iterator_selector=["v", "x"], output_selector=["c", "r"], start_node_id="c", **options
    )
    inside = code(
        "c",
        "def main(x, n):\n    return {'r': [4 // x, n]}",
        {"r": "array[number]"},
        "each",
        x="each.item",
        n="each.index",
    )
    nodes = constants("v", x=("array[number]", [1, 0, 2])), each, inside, end(all="each.output")
    assert output_of(start(), *nodes, wires="in v,v each,each out") == {"all": expected}


def test_an_inner_iteration_reads_the_outer_item_and_keeps_what_it_assigns(admin, publish):
    def iterating(node_id, parent, first):
        return node(node_id, "iteration", parent, iterator_selector=["v", "x"], start_node_id=first)

    pair = template("pair", "{{ a }}{{ b }}", "inner", a="outer.item", b="inner.item")
    keep = assigner("keep", ("conversation.all", "append", "@pair.output"), parent="inner")
    nodes = (
        constants("v", x=("array[string]", ["a", "b"])),
        iterating("outer", None, "inner"),
        iterating("inner", "outer", "pair"),
    )
    kept, wires = [{"name": "all", "value_type": "array[string]", "value": []}], "in v,v outer,outer say,pair keep"
    slug = publish(
        export(start(), *nodes, pair, keep, answer("{{#conversation.all#}}"), wires=wires, conversation_variables=kept)
    )
    assert admin.run(slug)["answer"] == "- aa\n- ab\n- ba\n- bb"


def test_a_loop_ends_by_its_condition_its_end_node_or_its_count(admin, publish):
    counter = [{"label": "n", "var_type": "number", "value_type": "variable", "value": ["in", "n"]}]
    breaks = [condition("loop.n", "=", "3")]
    nodes = (
        node("loop", "loop", loop_count=4, loop_variables=counter, break_conditions=breaks, start_node_id="go"),
        node("go", "loop-start", "loop"),
        assigner("add", ("loop.n", "+=", 1), parent="loop"),
        if_else("if", condition("loop.n", "=", "12"), parent="loop"),
        node("stop", "loop-end", "loop"),
        end(n="loop.n", rounds="loop.loop_round"),
    )
    slug = publish(
        export(start(n="number"), *nodes, wires="in loop,loop out,go add,add if,if true stop", mode="workflow")
    )
    outputs = [admin.run(slug, inputs={"n": n})["output"] for n in (1, 3, 10, 20)]
    assert [(each["n"], each["rounds"]) for each in outputs] == [(3, 2), (3, 0), (12, 2), (24, 4)]


def test_a_request_is_sent_with_its_keys_and_its_values_escaped(output_of, backend):
    backend.answers = [as_json({"id": 1}, 404)]
    body = '{"note": "Say {{#in.x#}}", "order": {{#v.order#}}, "raw": {{#in.y#}}, "word": {{#in.x#}}\n"n": 1,}'
    signed_in = {"type": "api-key", "config": {"type": "bearer", "api_key": "{{#env.TOKEN#}}"}}
    fields = {"headers": "X-Api-Key:typed-key-1\nX-At: a:b", "params": "q:{{#in.x#}}\nq:2", "authorization": signed_in}
    sending = http("send", "{{#env.BASE#}}/orders/{{#v.zero#}}", "post", ("json", body), **fields)
    environment = [{"name": "BASE", "value": backend.url}, {"name": "TOKEN", "value_type": "secret", "value": "s3cret"}]
    nodes = (
        start(x="text-input", y="text-input"),
        constants("v", **VALUES),
        sending,
        end(s="send.status_code", b="send.body"),
    )
    output = output_of(*nodes, inputs={"x": 'a "b"', "y": "[1]"}, environment_variables=environment)
    [request] = backend.shop_requests
    assert output == {"s": 404, "b": '{"id": 1}'}
    assert re.sub(r"\+", "%20", request.path) == "/orders/0?q=a%20%22b%22&q=2"
    assert request.json == {"note": 'Say a "b"', "order": {"名": 1}, "raw": [1], "word": 'a "b"', "n": 1}
    assert [request.headers[name] for name in ("Authorization", "X-Api-Key", "X-At")] == [
        "Bearer s3cret",
        "typed-key-1",
        "a:b",
    ]


def test_a_read_is_retried_and_a_write_in_doubt_waits_for_an_admin(admin, backend, publish):
    backend.answers = [as_json("broken", 500), as_json("ok"), as_json("broken", 500)]
    retries = {"retry_enabled": True, "max_retries": 1, "retry_interval": 100}
    nodes = (
        http("read", backend.url, retry_config=retries),
        http("write", backend.url, "post", ("raw-text", "{{#read.body#}}")),
    )
    run = admin.run(publish(export(start(), *nodes, answer("Done"))))
    assert [(each.method, each.body) for each in backend.shop_requests] == [
        ("GET", b""),
        ("GET", b""),
        ("POST", b'"ok"'),
    ]
    assert [each["kind"] for each in run["pending"]] == ["unknown_outcome"]
    admin.cancel(run)


@pytest.mark.parametrize("mode", ["chat", "agent-chat", "completion"])
def test_an_app_without_a_graph_becomes_one(admin, backend, publish, mode):
    backend.script = [says("One."), says("Two.")]
    form = [{"select": {"variable": "tone", "label": "Tone", "required": True, "options": ["dry", "warm"]}}]
    settings = {"model": MODEL, "pre_prompt": "Be {{tone}}, {{other}}.", "user_input_form": form}
    slug = publish(as_a_file(mode, model_config=settings))
    assert admin.try_to_start(slug, inputs={"tone": "loud"}).status_code == 422
    assert admin.reply(admin.run(slug, "Hi", inputs={"tone": "dry"}), "Ho", inputs={"tone": "dry"})["answer"] == "Two."
    if mode == "completion":
        assert said(backend.prompts[1]) == [("user", "Be dry, {{other}}.")]
    else:
        talk = [("user", "Hi"), ("assistant", "One."), ("user", "Ho")]
        assert said(backend.prompts[1]) == [("system", "Be dry, {{other}}."), *talk]
