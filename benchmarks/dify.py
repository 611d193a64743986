"""Imports every Dify export in a folder, and publishes and runs each that needs nothing from outside.

    python -m benchmarks.dify FOLDER [--answers FILE]

The model is scripted, and every HTTP tool is pointed at a local mock before it is imported. Some apps' code parses what
the model or a server says, so `--answers` can give an app, by its file's name, its `inputs`, what the `model` says, its
`structured` answer, and the `response` to its requests.
"""

import argparse
import json
import re
import time
from collections import Counter
from pathlib import Path
from typing import Any

from benchmarks.product import Product, serving
from tests.support.backend import Backend, Request, Response, as_json, says
from tests.support.uploads import picture, upload
from tools.base.errors import Refusal
from tools.base.values import map_strings
from workflows import nodes  # noqa: F401  (registers the kinds)
from workflows.dify import converting

ANSWERS = Path(__file__).with_name("dify_answers.json")
TEXT = "A short text."


class World(Backend):
    """Answers with what fits a request's schema or, if it has none, with what the app was given."""

    answer: dict[str, Any]

    def respond(self, request: Request) -> Response:
        if request.path != "/v1/chat/completions":
            return as_json(self.answer.get("response", {"ok": True}))
        if wanted := request.json.get("response_format"):
            return says(json.dumps(self.answer.get("structured") or example(wanted["json_schema"]["schema"])))
        said = self.answer.get("model", TEXT)
        return says(said if isinstance(said, str) else json.dumps(said))


def example(schema: dict[str, Any], file_id: str = "") -> Any:
    kind = schema.get("type", "string")
    match kind[0] if isinstance(kind, list) else kind:
        case _ if "enum" in schema:
            return schema["enum"][0]
        case "object":
            return {name: example(each, file_id) for name, each in schema.get("properties", {}).items()}
        case "array":
            return [example(schema.get("items", {}), file_id)] * min(2, schema.get("maxItems", 2))
        case "number" | "integer":
            return 2
        case "boolean":
            return True
    return file_id if schema.get("format") == "file" else TEXT[: schema.get("maxLength")]


def at_the_mock(bundle: dict[str, Any], world: World) -> dict[str, Any]:
    for tool in bundle["tools"]:
        config = map_strings(tool["config"], lambda text: re.sub(r"\{\{ secrets\.\w+ \}\}", "a-key", text))
        path = re.sub(r"^[^/]*/*[^/?#]*", "", config["url"])
        tool["config"] = config | {"url": f"{world.url}/mock{path}"}
    return bundle | {"models": [{"name": "scripted", "base_url": f"{world.url}/v1", "model": "scripted"}]}


def outcome(product: Product, world: World, converted: converting.Converted) -> tuple[str, str]:
    bundle, admin = at_the_mock(converted.bundle, world), product.admin
    drafted = admin.http.post("/bundles", json=bundle)
    if drafted.status_code != 200:
        return "not imported", drafted.text
    published, graph = admin.http.post("/bundles?publish=true", json=bundle), bundle["workflows"][0]
    if needs := [remark.text for remark in converted.remarks if remark.topic == "supply"]:
        is_marked = '"kind": "missing"' in json.dumps(graph)
        verdict = "needs something from outside" if is_marked else "has a problem of its own"
        return verdict if published.status_code != 200 else "published with a gap", needs[0]
    if published.status_code != 200:
        return "not published", published.text
    takes_text = ".txt" in graph.get("files", {}).get("types", [".txt"])
    file_id = upload(admin, *(("sample.txt", TEXT.encode()) if takes_text else ("sample.png", picture())))
    inputs = example(graph["nodes"][0]["config"].get("inputs", {"type": "object"}), file_id)
    started = admin.try_to_start(graph["slug"], TEXT, wait=55, inputs=inputs | world.answer.get("inputs", {}))
    if started.status_code != 200:
        return "not started", started.text
    run = started.json()
    return ("ran to its end", "") if run["status"] == "succeeded" else (f"run {run['status']}", run["error"] or "")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--answers", type=Path, default=ANSWERS)
    options, counts, seconds = parser.parse_args(), Counter[str](), [0.0]
    answers = json.loads(options.answers.read_bytes())
    with serving() as product, World() as world:
        for number, file in enumerate(sorted(options.folder.rglob("*.y*ml"))):
            world.answer, began = answers.get(file.name, {}), time.process_time()
            try:
                converted = converting.convert(file.read_bytes(), "scripted", f"app-{number}")
                seconds.append(time.process_time() - began)
                verdict, detail = outcome(product, world, converted)
            except Refusal as refusal:
                verdict, detail = "refused", str(refusal)
            counts[verdict] += 1
            print(f"{verdict:30}{file.name}  {' '.join(detail.split())[:200]}", flush=True)
    print(f"\n{counts.total()} files:", ", ".join(f"{count} {verdict}" for verdict, count in counts.most_common()))
    print(f"Converting took {sum(seconds):.1f} s of CPU in all, and {max(seconds):.2f} s at most.")


if __name__ == "__main__":
    main()
