from tests.support.bundles import body, find_order, model, node, workflow
from tests.support.members import new_member


def test_it_lists_ones_own_nodes_in_every_language_and_in_loops_however_unfinished(server, admin, backend):
    look = node("look", "tool", tool="find_order") | {"title": {"en": "Look", "zh": "查询"}}
    nodes = node("all", "each", body=body(look)), node("odd", "llm", tools={"no": "list"}, tool=7)
    slug = admin.draft(workflow(*nodes, tools=[find_order(backend, description="Long. " * 100, title="查询订单")]))
    admin.draft(workflow())

    found = new_member(server, "viewer", [slug]).ok("GET", "/search")
    [own] = found["workflows"]
    by_path = {each.pop("path"): each for each in own["nodes"]}
    assert list(by_path) == ["start", "all", "all/start", "all/look", "all/end", "odd"]
    assert by_path["all/look"] == {"kind": "tool", "title": look["title"], "tools": ["find_order"]}
    assert by_path["odd"]["tools"] == []
    assert [(tool["name"], len(tool["description"])) for tool in found["tools"]] == [("find_order", 200)]
    assert found["tools"][0]["title"] == "查询订单"


def test_the_catalog_lists_a_model_for_embeddings_after_those_that_chat(server, admin, backend):
    models = [model(backend, name="a_vectors", model="text-embedding-3-small"), model(backend, name="z_chat")]
    admin.draft(workflow(models=models))
    member = new_member(server, "builder")
    writers = [each["name"] for each in member.ok("GET", "/proposals/models")]
    for listed in (member.ok("GET", "/catalog")["models"], writers):
        assert listed.index("z_chat") < listed.index("a_vectors")
