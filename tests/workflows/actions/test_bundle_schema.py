import json

import httpx2
import pytest
from jsonschema import Draft7Validator

from tests.support.bundles import body, node, workflow
from tests.support.processes import ROOT, done
from tests.test_docs import PAGES, blocks
from workflows.actions import bundle_file, bundle_schema

FILE = ROOT / "docs/reference/bundle.schema.json"
BUNDLES = [
    *(pytest.param(text, id=page.name) for page in PAGES for text in blocks(page, "yaml")),
    *(
        pytest.param(path.read_text(encoding="utf-8"), id=path.name)
        for path in (ROOT / "callboard/examples").glob("*.yaml")
    ),
    *(
        pytest.param(path.read_text(encoding="utf-8"), id=path.parent.name)
        for path in ROOT.glob("tests/fixtures/*/bundle.yaml")
    ),
]


def faults(bundle):
    def deepest(error):
        return [each for inner in error.context for each in deepest(inner)] or [
            f"{error.json_path}: {error.message[:200]}"
        ]

    return [
        each for error in Draft7Validator(json.loads(FILE.read_bytes())).iter_errors(bundle) for each in deepest(error)
    ]


def test_the_file_is_current_and_is_what_the_server_gives(server):
    printed = done("schema")
    assert printed == FILE.read_text(encoding="utf-8"), f"Run: callboard schema > {FILE.relative_to(ROOT)}"
    assert httpx2.get(f"{server.url}/api/bundle.schema.json", trust_env=False).json() == json.loads(printed)
    Draft7Validator.check_schema(bundle_schema.schema())


@pytest.mark.parametrize("text", BUNDLES)
def test_it_accepts_every_example(text):
    assert faults(bundle_file.load(text.encode())) == []


@pytest.mark.parametrize(
    ("bundle", "words"),
    [
        ({"tool": []}, "'tool' was unexpected"),
        ({"tools": [{"name": "a", "kind": "http", "config": {"url": "x", "header": {}}}]}, "'header' was unexpected"),
        ({"tools": [{"name": "a", "kind": "http", "config": {}}]}, "'url' is a required"),
        ({"tools": [{"name": "a", "kind": "htp"}]}, "'htp' is not one of"),
        ({"tools": [{"name": "a", "kind": "chart", "effect": "delete"}]}, "'delete' is not one of"),
        (workflow(node("a", "each", items="x", body=body(node("b", "reply", txt="")))), "'txt' was unexpected"),
    ],
)
def test_it_finds_slips_also_inside_a_config_or_a_loop(bundle, words):
    assert any(words in fault for fault in faults(bundle))
