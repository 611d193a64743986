"""Files in the builder: allowing them, trying them on the draft, and finding them in the Inbox and the trace."""

from playwright.sync_api import expect

from tests.support.backend import as_json, calls, says
from tests.support.bundles import assistant, http_tool, node, parameters, workflow
from tests.support.screens import accessibility_faults, button, field, is_saved, say
from tests.support.uploads import FILE, picture, upload


def chosen(name, data):
    return {"name": name, "mimeType": "application/octet-stream", "buffer": data}


def test_a_builder_allows_files_and_tries_them_at_once(admin, staff, open_page):
    slug = admin.draft(workflow(node("say", "reply", text="It says: {{ files[0].text }}")))
    page = open_page(staff.builder)
    page.goto(f"/workflows/{slug}")
    page.get_by_text("Share", exact=True).click()
    picker = page.locator(".preview input[type=file]")
    expect(field(page, "Message")).to_be_visible()
    expect(picker).to_have_count(0)
    page.get_by_label("Visitors can attach files").check()
    field(page, "Types of file").fill("TXT, image/*")
    field(page, "Largest file, in MB").fill("500")
    expect(page.get_by_text("Give a number above 0 and up to 50.")).to_be_visible()
    field(page, "Largest file, in MB").fill("2")
    is_saved(page)
    picker.set_input_files([chosen("a.txt", b"Two years")])
    expect(page.get_by_role("list", name="Attached files")).to_contain_text("1 kB")  # shown once it is stored
    field(page, "Message").fill("Read it.")
    button(page, "Send").click()
    expect(page.locator(".preview").get_by_text("It says: Two years").first).to_be_visible()
    picker.set_input_files([chosen("a.csv", b"1,2")])
    expect(page.get_by_text("not of a type that is taken here: .txt, image/*")).to_be_visible()
    saved = staff.builder.ok("GET", f"/workflows/{slug}")["graph"]["files"]
    assert saved == {"allowed": True, "types": [".txt", "image/*"], "max_mb": 2, "daily_mb": 100}


def test_the_test_chat_takes_a_file_as_a_start_input(admin, staff, open_page):
    bundle = workflow(node("say", "reply", text="It says: {{ files[0].text }}"))
    bundle["workflows"][0]["nodes"][0]["config"] = {"inputs": parameters(terms=FILE | {"title": "Terms"})}
    page = open_page(staff.builder)
    page.goto(f"/workflows/{admin.draft(bundle)}")
    button(page, "Test").click()
    page.get_by_label("Terms").set_input_files([chosen("a.txt", b"Two years")])
    expect(page.get_by_text("file_")).to_be_visible()
    say(page, "Read it.")
    expect(page.locator(".chat").get_by_text("It says: Two years").first).to_be_visible()


def test_staff_see_the_photo_before_they_approve_and_in_the_trace(admin, staff, backend, open_page):
    config = {"json": None, "files": {"photo": "{{ args.photo }}"}}
    tool = http_tool(backend, "ticket", config, parameters=parameters(photo=FILE), confirm="staff")
    photo = upload(admin, "lamp.png", content := picture((400, 300)))
    backend.script, backend.answers = [calls(("ticket", {"photo": photo})), says("Done.")], [as_json({})]
    run, page = admin.run(admin.publish(assistant(backend, tool)), "", files=[photo]), open_page(staff.admin)
    for address in (f"/inbox/{run['conversation_id']}", f"/runs/{run['id']}"):
        page.goto(address)
        link = page.locator(f'a[href$="{photo}"]').first
        link.scroll_into_view_if_needed()
        expect(link.locator("img")).to_have_js_property("naturalWidth", 400)
    assert not accessibility_faults(page)
    with page.expect_download() as download:
        link.click()
    assert (download.value.suggested_filename, download.value.path().read_bytes()) == ("lamp.png", content)
    admin.decide(run, "approve")
