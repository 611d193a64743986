from uuid import uuid4

from playwright.sync_api import expect

from tests.support.screens import button, check_and_press, field
from tests.workflows.actions.test_variables import looking_up


def test_a_needed_variable_is_set_offered_and_changed_only_after_a_question(open_page, staff, admin, backend):
    name = f"SHOP_{uuid4().hex[:8]}"
    admin.draft(bundle := looking_up(name))
    page = open_page(staff.admin, reduced_motion="reduce")
    page.goto("/settings/variables")
    row = page.get_by_role("row").filter(has_text=name)
    expect(row).to_contain_text("Not set")

    def enter(value):
        button(row, "Set a new value").click()
        field(page, "Value").fill(value)
        check_and_press(page, "Save")

    enter(backend.url)
    expect(row).to_contain_text(backend.url)
    slug = admin.publish(bundle)
    enter("https://shop.test")
    question = page.get_by_role("dialog").last
    expect(question).to_contain_text(f"Published releases of {slug} keep their own value")
    button(question, "Save").click()
    expect(row).to_contain_text(f"Published with another value: {slug}")

    page.goto(f"/tools/edit?name={name}")
    url = field(page, "URL")
    url.click()
    url.press("End")
    url.press_sequentially(f"/{{{{ env.{name[:-1]}")
    expect(page.get_by_role("option").filter(has_text=f"env.{name}")).to_be_visible()
