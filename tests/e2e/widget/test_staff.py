from playwright.sync_api import expect

from tests.support.backend import says
from tests.support.embedding import opened, send
from tests.support.handovers import hand_back, staff_say
from tests.support.screens import accessibility_faults, button


def test_staffs_answer_reaches_a_visitor_who_has_closed_the_chat_and_gone_to_another_page(embed, admin, backend, slug):
    backend.script = [says("Hello.")]
    page = embed()
    send(chat := opened(page))
    expect(chat.locator(".turn")).to_have_attribute("data-status", "succeeded")
    run = {"conversation_id": admin.ok("GET", f"/conversations?workflow={slug}")["conversations"][0]["id"]}
    staff_say(admin, run, "I am **here**. <img src=x>", name="Ann")
    expect(chat.locator("[data-author=staff]")).to_have_text("Ann, from our teamI am here. <img src=x>")
    expect(chat.locator(".announcer")).to_contain_text("Ann, from our team: I am here.")
    send(chat, "Good.")
    expect(chat.locator(".turn").last).to_have_attribute("data-status", "succeeded")
    expect(chat.locator(".turn").last).to_have_text("Good.")
    assert accessibility_faults(page) == []

    button(page, "Help").click()
    page.reload()
    for text in ("One.", "Two."):
        staff_say(admin, run, text)
    expect(button(page, "Help. New messages: 2")).to_have_text("2")
    hand_back(admin, run)
    page.reload()
    button(page, "Help. New messages: 2").click()
    expect(chat.locator(".handover").last).to_have_text("You are back with the assistant.")
    button(page, "Help").click()
    page.reload()
    expect(button(page, "Help")).to_have_text("")
    assert not page.locator("iframe").get_attribute("src")
