from uuid import uuid4

from playwright.sync_api import expect

from tests.support import bundles
from tests.support.dify import answer, code, export, start
from tests.support.screens import accessibility_faults, button, card, choose, field, is_saved, say


def test_importing_an_app_supplying_what_it_lacks_and_importing_it_again(open_page, staff, admin, backend, tmp_path):
    model, name, page = f"m{uuid4().hex[:6]}", f"Shout {uuid4().hex[:6]}", open_page(staff.admin)
    admin.ok("POST", "/bundles", json={"models": [bundles.model(backend, name=model)]})
    javascript = "function main({text}) { return {loud: text.toUpperCase()} }"
    shout = code("shout", javascript, {"loud": "string"}, None, {"code_language": "javascript"}, text="sys.query")
    (file := tmp_path / "app.yml").write_bytes(export(start(), shout, answer("{{#shout.loud#}}!"), name=name))
    dialog = page.get_by_role("dialog")

    def import_it():
        page.goto("/")
        button(page, "Import").click()
        page.get_by_label("File").set_input_files(file)
        choose(page, "Model", model)
        dialog.get_by_role("button", name="Import").click()

    import_it()
    expect(dialog.get_by_role("listitem")).to_contain_text("JavaScript, which Callboard does not run")
    assert accessibility_faults(page) == []
    page.get_by_role("link", name="Open the workflow").click()
    expect(card(page, "shout")).to_contain_text("to be supplied: JavaScript")
    card(page, "shout").click()
    button(page, "Use Python here").click()
    expect(field(page, "Code")).to_contain_text(f"# {javascript}")
    field(page, "Code").press("Control+a")
    page.keyboard.press("Delete")
    page.keyboard.insert_text("def main(text): return {'loud': text.upper()}")
    is_saved(page)
    button(page, "Test").click()
    say(page, "hello")
    expect(page.get_by_role("article").last).to_contain_text(
        "HELLO!", timeout=90_000
    )  # the sandbox may have to be built

    import_it()
    expect(dialog).to_contain_text("would be replaced")
    page.get_by_label("Keep them, and import a copy").check()
    dialog.get_by_role("button", name="Import").click()
    expect(page.get_by_role("link", name="Open the workflow")).to_have_attribute(
        "href", f"/workflows/{name.lower().replace(' ', '-')}-2"
    )
