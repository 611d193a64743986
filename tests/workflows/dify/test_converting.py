"""What a conversion keeps, reports and refuses."""

import json
import subprocess
import sys
from itertools import combinations
from uuid import uuid4

import pytest

from tests.support.dify import (
    MODEL,
    answer,
    as_a_file,
    code,
    condition,
    export,
    http,
    if_else,
    llm,
    node,
    start,
    template,
)
from tests.support.processes import ROOT
from tools import secrets
from tools.base.errors import Refusal
from workflows.actions import bundle_file
from workflows.dify.converting import convert
from workflows.dify.export import MAX_BYTES

KEY = "k3y-0123456789abcdefghij"
SIGNED_IN = {"type": "api-key", "config": {"type": "custom", "header": "X-Who", "api_key": KEY}}
SEARCH = {"provider_name": "langgenius/google/google", "tool_name": "google_search"}


def agent(provider, **parameters):
    given = {name: {"type": "constant", "value": each} for name, each in parameters.items()}
    return node(
        "x", "agent", agent_strategy_provider_name=provider, agent_strategy_name="ReAct", agent_parameters=given
    )


@pytest.mark.parametrize(
    ("lacking", "words"),
    [
        (
            node("x", "tool", **SEARCH, tool_parameters={"q": {"type": "mixed", "value": "{{#sys.query#}}"}}),
            "google_search",
        ),
        (
            node("x", "knowledge-retrieval", dataset_ids=["1"], query_variable_selector=["sys", "query"]),
            "knowledge base",
        ),
        (code("x", "function main() {}", {}, None, {"code_language": "javascript"}), "JavaScript"),
        (code("x", "def main():\n    import numpy.linalg", {}), "numpy"),
        (code("x", "from urllib import request\ndef main(): pass", {}), "urllib.request"),
        (code("x", "def main(key): pass", {}, key="env.KEY"), "the key KEY"),
        (http("x", "{{#sys.query#}}", authorization=SIGNED_IN), "host written out"),
        (template("x", "{{ [1] | random }}"), "random"),
        (agent("someone/plugin/plugin", query="{{#sys.query#}}"), "someone/plugin"),
        (agent("langgenius/agent/agent", query="{{#sys.query#}}", tools=[SEARCH]), "give it to the node x"),
        (node("x", "from-the-future"), "from-the-future"),
        (node("x", "llm", prompt_template=5), "incomplete"),
    ],
)
def test_what_an_export_lacks_is_marked_and_blocks_publishing(admin, lacking, words):
    environment = [{"name": "KEY", "value_type": "secret", "value": KEY}]
    converted = convert(export(start(), lacking, answer("{{#x.text#}}"), environment_variables=environment), "local")
    bundle = converted.bundle | {"models": [{"name": "local", "local": True}]}
    [needs] = [remark.text for remark in converted.remarks if remark.topic == "supply"]
    [problem] = admin.ok("POST", "/bundles", json=bundle)["workflows"][0]["problems"]
    assert words in needs
    assert needs in problem
    assert needs in admin.http.post("/bundles?publish=true", json=bundle).json()["error"]
    assert KEY not in json.dumps(bundle)


def test_moderation_blocks_publishing_and_other_features_are_kept_or_reported():
    features = {
        "opening_statement": "你好",
        "suggested_questions": ["A?"],
        "file_upload": {
            "enabled": True,
            "allowed_file_types": ["image", "custom"],
            "allowed_file_extensions": [".DWG"],
        },
        "text_to_speech": {"enabled": True},
        "sensitive_word_avoidance": {"enabled": True, "type": "keywords"},
    }
    asking = llm(
        "ask", ("user", "Hi"), model=MODEL | {"completion_params": {"temperature": 0.2, "top_p": 5, "seed": 1}}
    )
    converted = convert(export(start(), asking, features=features), "main")
    [graph], report = converted.bundle["workflows"], " ".join(remark.text for remark in converted.remarks)
    assert (graph["greeting"], graph["suggestions"], graph["files"]["types"]) == ("你好", ["A?"], ["image/*", ".dwg"])
    assert [each["kind"] for each in graph["nodes"]] == ["start", "llm", "missing"]
    assert graph["nodes"][1]["config"]["temperature"] == 0.2
    assert all(
        words in report for words in ("Text to speech", "moderation", "seed, top_p", "gpt-4o was replaced by main")
    )


def test_the_command_prints_no_key_wherever_it_was_typed(tmp_path):
    keys = [f"{name}{KEY}" for name in "abcdefg"]
    nodes = (
        http("a", f"https://u:{keys[0]}@a.example/x?api_key={keys[1]}", headers=f"Cookie:{keys[2]}"),
        http("b", "https://b.example", "post", ("raw-text", f'token="{keys[3]}"'), authorization=SIGNED_IN),
        http("c", "https://c.example", "put", ("json", json.dumps({"auth": {"password": keys[4]}}))),
        code("d", f"import requests\nAPI_KEY = '{keys[5]}'\ndef main(): pass", {}),
        node("e", "tool", **SEARCH, tool_configurations={"api_key": keys[6]}, desc=f"Uses {KEY}"),
    )
    (file := tmp_path / "app.yml").write_bytes(export(start(), *nodes, name="Keys"))
    command = [sys.executable, ROOT / "manage.py", "dify", file, "--model", "main"]
    printed = subprocess.run(command, capture_output=True, text=True, check=True)
    assert KEY not in printed.stdout + printed.stderr
    assert "`callboard secret set KEYS_API_KEY`. Its value is in the node b." in printed.stderr
    tools = bundle_file.read(printed.stdout.encode()).tools
    assert [(tool.effect, len(tool.secret_names)) for tool in tools] == [("read", 3), ("write", 2), ("write", 1)]
    assert "https://b.example through a tool that is marked as a write" in printed.stderr


def test_code_that_holds_a_requests_key_is_marked_and_one_that_holds_its_own_is_reported():
    shared, own = (
        code(name, f"def main():\n    api_key = '{key}'\n    return {{}}", {})
        for name, key in (("shared", KEY), ("own", KEY[::-1]))
    )
    converted = convert(export(start(), shared, own, http("b", "https://b.example", authorization=SIGNED_IN)), "main")
    assert [each["kind"] for each in converted.bundle["workflows"][0]["nodes"]] == ["start", "missing", "code", "tool"]
    assert KEY not in json.dumps(converted.bundle)
    assert [each.nodes for each in converted.remarks if each.topic == "supply"] == [["shared"]]
    assert [each.nodes for each in converted.remarks if "stays there" in each.text] == [["own"]]


def test_titles_notes_and_the_layout_are_kept_and_no_cards_overlap():
    words = [
        {"type": "text", "text": "See "},
        {"type": "link", "url": "https://a.example", "children": [{"text": "this"}]},
    ]
    text = json.dumps({"root": {"children": [{"type": "paragraph", "children": words}]}})
    note = node("n", "", at=(0, -300), text=text, theme="violet") | {"type": "custom-note", "width": 240, "height": 88}
    nodes = (
        start() | {"position": {"x": 0, "y": 0}},
        node("each", "iteration", at=(300, 0), iterator_selector=["sys", "files"], start_node_id="t") | {"width": 380},
        template("t", "x", "each") | {"position": {"x": 117, "y": 85}},
        answer("A", "a", at=(740, 0), title="回复", desc="Why"),
        answer("B", "b", at=(740, 60), title="loop"),
    )
    [graph] = convert(export(*nodes, note, wires="in each,each a,each b"), "main").bundle["workflows"]
    by_title = {each["title"]: each for each in graph["nodes"]}
    loop, first, second = (by_title[title] for title in ("each", "回复", "loop"))
    assert (first["id"], second["id"], loop["position"]) == ("answer", "answer_2", {"x": 300, "y": 0})
    inside = [each["position"]["x"] for each in loop["config"]["body"]["nodes"]]
    assert all(abs(one - other) > 208 for one, other in combinations(inside, 2))
    assert first["position"]["x"] == second["position"]["x"] > 300 + max(inside) + 208
    assert [(each["text"], each["color"]) for each in graph["notes"]] == [
        ("See this (https://a.example)", "purple"),
        ("Why", "gray"),
    ]
    assert first["position"]["y"] < graph["notes"][1]["position"]["y"] < second["position"]["y"] - 48


def test_text_that_yaml_1_2_would_take_for_a_number_stays_text():
    written = export(start(), if_else("if", condition("sys.query", "is", "089"), condition("sys.query", "is", "1e3")))
    [graph] = convert(b"# YAML\n" + written.replace(b'"089"', b"089").replace(b'"1e3"', b"1e3"), "main").bundle[
        "workflows"
    ]
    assert [each["right"] for each in graph["nodes"][1]["config"]["cases"][0]["all"]] == ["089", "1e3"]


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (b"", "not the export of a Dify app"),
        (b"callboard: 1", "not the export of a Dify app"),
        (b"app: {name: [", "not valid YAML"),
        ("app: 名".encode("gbk"), "not UTF-8"),
        (b" " * (MAX_BYTES + 1), "at most 5 MB"),
        (as_a_file("rag-pipeline"), "mode rag-pipeline"),
        (as_a_file("workflow"), "has no workflow"),
        (as_a_file("workflow", workflow={"graph": {"nodes": [{}]}}), r"nodes\[0\].id"),
        (as_a_file("chat", model_config={"user_input_form": [5]}), "not as Dify writes"),
        (export(answer("A")), "no start node"),
        (export(start(), answer("A"), answer("B")), "2 nodes with the id say"),
        (export(start(), answer("A", "a"), answer("B", "b"), wires="in a,a b,b a"), "cycle"),
        (export(start(), node("a", "loop", "b"), node("b", "loop", "a")), "nested more than 5"),
        (export(start(), *(answer("A", f"a{n}") for n in range(1000))), "1,001 nodes"),
        (
            export(start(), answer("{{#env.A#}}" * 999), environment_variables=[{"name": "A", "value": "x" * 9999}]),
            "written out",
        ),
    ],
    ids=lambda each: each if isinstance(each, str) else "",
)
def test_a_bad_file_is_refused_with_its_cause(content, words):
    with pytest.raises(Refusal, match=words):
        convert(content, "main")


def test_an_export_that_is_given_as_a_bundle_is_told_apart():
    with pytest.raises(Refusal, match="callboard dify"):
        bundle_file.read(export(start()))


def test_importing_again_replaces_nothing_unasked_and_never_a_secret(staff):
    def imported(content, person=staff.admin, **query):
        return person.http.post("/bundles/dify", params=query, content=content).json()

    def app(text):
        return export(start(), http("get", "https://a.example", authorization=SIGNED_IN), answer(text), name=name)

    name = f"客服 {uuid4().hex[:8]}"
    assert "Only an admin" in imported(app("One"), staff.builder)["remarks"][0]["text"]
    slug = (first := imported(app("One")))["slug"]
    secret = f"{slug}_api_key".upper().replace("-", "_")
    secret = f"_{secret}" if secret[0].isdigit() else secret
    assert secrets.holds(secret, KEY)
    assert KEY not in json.dumps(first)
    revision = staff.admin.ok("GET", f"/workflows/{slug}")["check"]["revision"]
    assert imported(app("One")) == first
    assert imported(app("Two"))["would_replace"] == [slug]
    assert imported(app("Two"), as_a_copy=True)["slug"] == f"{slug}-2"
    assert staff.admin.ok("GET", f"/workflows/{slug}")["check"]["revision"] == revision
    secrets.store(secret, "rotated-since")
    assert "keeps it" in imported(app("Two"), replace=True)["remarks"][0]["text"]
    assert secrets.holds(secret, "rotated-since")
    assert staff.admin.ok("GET", f"/workflows/{slug}")["graph"]["nodes"][2]["config"] == {"text": "Two"}
