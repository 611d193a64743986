import re

from playwright.sync_api import expect

from tests.support.backend import Pause, after, as_json, chunk, streamed
from tests.support.bundles import LOOK_UP, REFUND, find_order, model, node, parameters, refund, workflow
from tests.support.screens import button, card, choose, drag, field, in_palette, port, retype, say


def two_replies():
    return workflow(node("a", "reply", text="One"), node("b", "reply", text="{{ a }}"))


def test_opening_and_selecting_save_nothing(edit, staff):
    page = edit(two_replies())
    card(page, "a").click()
    button(page, "Publish").click()
    button(page.get_by_role("dialog"), "Publish").click()
    expect(page.get_by_text("Release 1 is live")).to_be_visible()
    assert staff.viewer.ok("GET", f"/workflows/{page.slug}")["check"]["revision"] == 1


def test_nodes_are_added_by_search_and_by_drag_and_wired_by_hand(edit, stored):
    page = edit(workflow())
    page.keyboard.press("/")
    page.keyboard.type("rep")
    page.keyboard.press("Enter")
    expect(card(page, "reply")).to_contain_text("Text: fill this in")
    in_palette(page, "End").drag_to(page.locator(".canvas"), target_position={"x": 400, "y": 600})
    expect(card(page, "end")).to_contain_text("no edge leads here")
    port(page, "reply").drag_to(card(page, "end"))
    port(page, "reply").drag_to(card(page, "start"))
    assert stored(page)[1] == {("start", "out", "reply"), ("reply", "out", "end")}
    button(page, "Publish").click()
    expect(button(page.get_by_role("dialog"), "Publish")).to_be_disabled()


def test_a_graph_is_wired_by_keyboard(edit, stored):
    page = edit(workflow(node("a", "reply", text="One"), node("b", "end"), edges=[("start", "a")]))
    card(page, "a").focus()
    page.keyboard.press("Enter")
    page.get_by_text("What comes next").press("Enter")
    choose(page, "Connect out to", "b")
    assert ("a", "out", "b") in stored(page)[1]


def test_copy_paste_delete_undo_and_redo(edit, stored):
    page = edit(two_replies())
    card(page, "a").click()
    card(page, "b").click(modifiers=["Shift"])
    for key in ("Control+c", "Control+v"):
        page.keyboard.press(key)
    expect(card(page, "b_2")).to_be_visible()
    nodes, edges = stored(page)
    assert (nodes["b_2"]["config"], ("a_2", "out", "b_2") in edges) == ({"text": "{{ a_2 }}"}, True)
    for key, count in [("Delete", 3), ("Control+z", 5), ("Control+z", 3), ("Control+Shift+z", 5)]:
        page.keyboard.press(key)
        expect(page.locator(".node")).to_have_count(count)
    assert stored(page) == (nodes, edges)


def test_a_drag_is_one_step_of_undo_and_tidying_puts_it_back(edit, stored):
    page = edit(two_replies())
    drag(page, card(page, "a"), by=(0, 150))
    moved = stored(page)[0]["a"]["position"]
    button(page, "Undo").click()
    expect(button(page, "Undo")).to_be_disabled()
    home = stored(page)[0]["a"]["position"]
    assert moved["y"] > home["y"] + 100
    button(page, "Redo").click()
    button(page, "Tidy up").click()
    assert len({each["position"]["y"] for each in stored(page)[0].values()}) == 1


def test_templates_complete_only_what_is_in_reach_and_follow_a_new_name(edit, stored, backend):
    tool = find_order(backend, output_schema=parameters(total={}))
    nodes = [node(name, "tool", tool="find_order", arguments=LOOK_UP[1]) for name in ("find", "beside")]
    edges = [("start", "find"), ("start", "beside"), ("find", "say")]
    page = edit(workflow(*nodes, node("say", "reply"), edges=edges, tools=[tool]))
    card(page, "say").click()
    field(page, "Text").press_sequentially("It is {{")
    offered = page.get_by_role("listbox", name="Completions").get_by_role("option")
    offered = offered.filter(has_not_text="env.")  # other tests set variables on the shared server
    of_find, last = ["find.result", "find.result.total", "find.error"], ["conversation.id", "conversation.link"]
    expect(offered).to_have_text(["message", "files", *of_find, "user.id", "now", *last])
    offered.nth(3).click()
    card(page, "find").click()
    field(page, "Node name").fill("order")
    page.keyboard.press("Enter")
    assert stored(page)[0]["say"]["config"] == {"text": "It is {{ order.result.total }}"}


def test_a_long_number_keeps_its_digits(edit, stored):
    page = edit(workflow(node("done", "end", output={"channel": 1234567890123456789})))
    drag(page, card(page, "done"), by=(0, 50))
    assert stored(page)[0]["done"]["config"] == {"output": {"channel": 1234567890123456789}}


def test_the_tab_that_loses_keeps_its_work_through_a_reload(edit, stored):
    winner = edit(two_replies())
    loser = edit(winner.slug)
    for page, text in ((winner, "Theirs"), (loser, "Mine")):
        card(page, "a").click()
        retype(field(page, "Text"), text)
        expect(page.locator(".toolbar [role=status]")).to_have_text(re.compile("Saved|Not saved"))
    loser.on("dialog", lambda question: question.accept())
    loser.reload()
    expect(loser.get_by_role("alert")).to_contain_text("changed this draft in another window")
    expect(card(loser, "a")).to_contain_text("Mine")
    assert stored(winner)[0]["a"]["config"]["text"] == "Theirs"
    button(loser, "Load the other version").click()
    expect(card(loser, "a")).to_contain_text("Theirs")
    button(loser, "Undo").click()
    assert stored(loser)[0]["a"]["config"]["text"] == "Mine"

    retype(field(winner, "Text"), "Theirs again")
    button(winner, "Save mine as a copy").click()
    expect(winner.get_by_role("heading", level=1)).to_contain_text("(copy)")
    expect(card(winner, "a")).to_contain_text("Theirs again")


def test_an_edit_made_while_the_server_is_away_is_saved_when_it_is_back(edit, stored):
    page = edit(two_replies())
    page.context.set_offline(True)
    card(page, "a").click()
    retype(field(page, "Text"), "Kept")
    expect(page.get_by_role("alert")).to_contain_text("cannot be reached")
    page.context.set_offline(False)
    assert stored(page)[0]["a"]["config"]["text"] == "Kept"


def test_nodes_light_up_and_one_runs_again_alone(edit, backend):
    thinking, usage = Pause(), {"choices": [], "usage": {"prompt_tokens": 1200, "completion_tokens": 34}}
    backend.script = [after(thinking, streamed(chunk(content="Sure."), chunk("stop"), usage))]
    nodes = [
        node("agent", "llm", model="scripted"),
        node("sorry", "reply", text="Sorry."),
        node("pay", "tool", tool="refund", arguments=REFUND[1]),
    ]
    edges = [("start", "agent"), ("agent", "error", "sorry"), ("agent", "pay")]
    page = edit(workflow(*nodes, edges=edges, tools=[refund(backend, confirm=False)], models=[model(backend)]))
    button(page, "Test").click()
    say(page, "Refund it.")
    expect(card(page, "agent").locator(".running")).to_be_visible()
    thinking.release()
    expect(card(page, "agent")).to_contain_text(re.compile(r"\d m?s · 1,234 tokens"))
    expect(card(page, "pay").locator(".waiting")).to_be_visible()
    expect(card(page, "sorry").locator(".skipped")).to_be_visible()
    button(page, "Decline").click()
    expect(card(page, "pay").locator(".failed")).to_be_visible()
    expect(page.locator(".react-flow__edge.skipped")).to_have_count(1)
    assert not backend.shop_requests

    backend.answers = [as_json({"refund_id": "R9"})]
    card(page, "pay").click()
    retype(field(page, "amount"), "7")
    page.get_by_text("Run this node alone").click()
    button(page, "Run").click()
    button(page.get_by_role("group", name="refund", exact=True).last, "Approve").click()
    expect(page.get_by_role("figure", name="Output")).to_contain_text("R9")
    assert [request.json for request in backend.shop_requests] == [{"order": "X7", "amount": 7}]


def test_a_viewer_can_look_but_change_nothing(edit, staff):
    page = edit(two_replies(), staff.viewer)
    card(page, "a").click()
    page.keyboard.press("Delete")
    field(page, "Text").press("x")
    expect(field(page, "Text")).to_have_text("One")
    expect(button(page, "Publish")).to_have_count(0)


def test_an_export_is_imported_again_after_a_warning(edit, staff, tmp_path):
    page = edit(two_replies())
    button(page, "More").click()
    with page.expect_download() as exported:
        button(page, "Export").click()
    file = tmp_path / exported.value.suggested_filename
    file.write_text(exported.value.path().read_text().replace("One", "一"), encoding="utf-8-sig")
    page.get_by_role("link", name="Workflows").click()
    button(page, "Import").click()
    page.get_by_label("File").set_input_files(file)
    button(page.get_by_role("dialog"), "Import").click()
    button(page, "Replace").click()
    page.get_by_role("dialog").get_by_role("link", name=page.slug).click()
    expect(card(page, "a")).to_contain_text("一")


def test_typing_in_the_side_panel_never_reaches_the_canvas(edit, stored):
    page = edit(
        workflow(node("by", "branch", cases=[{"port": "a", "all": [{"left": "{{ inputs.late }}", "op": "=="}]}]))
    )
    card(page, "start").click()
    button(page, "Add a field").click()
    page.keyboard.type("late\n")
    choose(page, "Type", "Yes or no")
    card(page, "by").click()
    page.get_by_role("combobox", name="Value to compare with").select_option("Yes")
    button(page, "Add a condition").focus()
    page.keyboard.press("Delete")
    assert stored(page)[0]["by"]["config"]["cases"][0]["all"][0]["right"] is True


def test_a_save_goes_on_after_leaving_and_after_a_lost_answer(edit, staff):
    page = edit(two_replies())
    page.route("**/builder/workflows/*", lambda route: (route.fetch(), route.abort()), times=1)
    card(page, "a").click()
    retype(field(page, "Text"), "First")
    expect(page.get_by_role("alert")).to_contain_text("cannot be reached")
    page.context.set_offline(True)
    retype(field(page, "Text"), "Second")
    page.get_by_role("link", name="Workflows").click()
    with page.expect_response(lambda response: "Second" in (response.request.post_data or "")) as saved:
        page.context.set_offline(False)
    assert saved.value.ok
