import gzip

import httpx2
import pytest
from playwright.sync_api import expect

from tests.support.backend import Pause, as_json, calls, says
from tests.support.bundles import REFUND, parameters
from tests.support.embedding import PAGE, PHONE, answers, opened, send, traces
from tests.support.processes import eventually
from tests.support.screens import accessibility_faults, button, field

EITHER_SIZE = pytest.mark.parametrize("device", [{}, PHONE], ids=["desktop", "phone"])


def test_it_is_small_and_loads_the_chat_only_when_opened(embed):
    def zipped_size(addresses):
        return sum(len(gzip.compress(httpx2.get(each, trust_env=False).content)) for each in addresses)

    page, asked = embed(), []
    page.on("request", lambda request: request.resource_type in ("script", "stylesheet") and asked.append(request.url))
    page.reload()
    expect(button(page, "Help")).to_be_visible()
    assert (len(asked), zipped_size(asked) <= 3200) == (1, True)
    expect(field(opened(page), "Message")).to_be_focused()
    assert 10_000 < zipped_size(asked[1:]) <= 52_000


@EITHER_SIZE
def test_an_answer_and_an_approval_survive_a_reload_without_cookies(embed, backend, device):
    def reopened():
        page.reload()
        return opened(page) if device else chat  # it stays open where it leaves the page in view

    writing, page = Pause(), embed(**device)
    backend.script = [says("One", writing, " two."), calls(REFUND), says("Refunded.")]
    send(chat := opened(page))
    expect(answers(chat)).to_have_text("One")
    expect(chat.locator(".announcer")).to_have_text("")
    expect(answers(reopened())).to_have_text("One")
    writing.release()
    expect(chat.locator(".turn .markdown, .announcer")).to_have_text(["One two.", "One two."])
    send(chat, "Refund X7.")
    expect(button(chat, "Approve")).to_be_visible()
    assert not backend.shop_requests
    button(reopened(), "Approve").click()
    expect(answers(chat).last).to_have_text("Refunded.")
    assert (len(backend.shop_requests), page.context.cookies()) == (1, [])
    assert (page.locator("iframe").bounding_box() == {"x": 0, "y": 0, **PHONE["viewport"]}) == bool(device)
    button(chat, "Close").click()
    expect(button(page, "Help")).to_be_focused()


@EITHER_SIZE
def test_a_models_text_is_inert(embed, backend, site, device):
    text = f"See <img src=/x onerror=alert(1)> [js](javascript:alert(1)) ![pic]({site.url}/p) <script>1</script>"
    backend.script = [says(text)]
    send(chat := opened(embed(**device)))
    expect(answers(chat)).to_have_text("See <img src=/x onerror=alert(1)> js pic <script>1</script>")
    expect(chat.locator(".turn :is(a, img, script)")).to_have_count(0)


@EITHER_SIZE
def test_enter_sends_only_once_the_input_method_is_done(embed, backend, device):
    backend.script, page = [says("你好！")], embed(locale="zh-CN", **device)
    box = field(chat := opened(page), "消息")
    expect(button(chat, "历史对话")).to_be_enabled()
    expect(box).to_be_focused()
    keyboard = page.context.new_cdp_session(page)
    keyboard.send("Input.imeSetComposition", {"text": "nihao", "selectionStart": 5, "selectionEnd": 5})
    expect(box).to_have_value("nihao")
    keyboard.send("Input.dispatchKeyEvent", {"type": "rawKeyDown", "key": "Enter", "windowsVirtualKeyCode": 13})
    keyboard.send("Input.insertText", {"text": "你好"})
    expect(box).to_have_value("你好")
    page.keyboard.press("Enter")
    expect(chat.locator(".asked, .turn .markdown")).to_have_text(["你好", "你好！"])


def test_it_works_where_websockets_are_blocked(embed, backend):
    writing, page = Pause(), embed()
    page.route_web_socket("**/ws/**", lambda _socket: None)  # as a proxy that swallows them
    page.reload()
    backend.script = [calls(REFUND), says("Re", writing, "funded.")]
    with page.expect_request("**/messages", timeout=30_000):
        send(chat := opened(page))
    button(chat, "Approve").click()
    expect(answers(chat)).to_have_text("Re")
    writing.release()
    expect(chat.locator("[data-status=succeeded] .markdown")).to_have_text("Refunded.")


def test_a_dropped_network_loses_nothing(embed, backend):
    writing, page = Pause(), embed()
    backend.script = [says("One", writing, " two."), says("Three.")]
    send(chat := opened(page))
    expect(answers(chat)).to_have_text("One")
    page.context.set_offline(True)
    expect(chat.locator(".trouble")).to_have_text("Reconnecting…")
    writing.release()
    page.context.set_offline(False)
    expect(chat.locator("[data-status=succeeded] .markdown")).to_have_text("One two.")
    page.context.set_offline(True)
    send(chat, "Written offline.")
    page.context.set_offline(False)
    expect(answers(chat)).to_have_text(["One two.", "Three."])


def test_two_tabs_stay_in_step(embed, backend):
    backend.script, page = [calls(REFUND), says("Refunded.")], embed()
    other = page.context.new_page()
    other.goto("/")
    first, second = opened(page), opened(other)
    send(first)
    button(second, "Approve").click()
    expect(answers(first)).to_have_text("Refunded.")
    button(first, "New chat").click()
    expect(second.locator(".turn")).to_have_count(0)


def test_an_unlisted_site_gets_no_button_and_cannot_frame_the_chat(browser, admin, bundle, site):
    bundle["workflows"][0]["chat"]["origins"] = ["https://shop.example"]
    slug = admin.publish(bundle)
    site.html = PAGE.format(site.callboard, slug, "") + f'<iframe src="{site.callboard}/chat/{slug}"></iframe>'
    with browser.new_page() as page:
        logged = []
        page.on("console", lambda line: logged.append(line.text))
        page.goto(site.url)
        eventually(lambda: page.title() and f"Add {site.url}" in str(logged) and "frame-ancestors" in str(logged))
        expect(page.locator("callboard-chat")).to_have_count(0)


def test_inputs_feedback_retry_and_earlier_conversations(embed, staff, bundle, slug, backend):
    inputs = parameters(email={"type": "string", "format": "email", "title": "Email"}, size={"enum": [1, 2]})
    bundle["workflows"][0] |= {"greeting": "Welcome.", "suggestions": ["Where is it?"]}
    bundle["workflows"][0]["nodes"][0]["config"] = {"inputs": inputs}
    backend.script, page = [as_json({}, 401), says("On its way.")], embed('data-target="#help"')
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    chat = page.frame_locator("#help iframe")
    field(chat, "Email").fill("a@shop.example")
    chat.get_by_role("combobox").select_option(label="2")
    assert accessibility_faults(page.frames[1]) == []
    for name in ("Start", "Where is it?", "Try again", "Copy", "Bad answer"):
        button(chat, name).click()
    field(chat, "Tell us more (optional)").fill("Too vague.")
    button(chat, "Send comment").click()
    [run] = eventually(lambda: [trace for trace in traces(staff, slug) if trace["comment"]])
    assert (run["inputs"], run["rating"], run["comment"]) == (
        {"email": "a@shop.example", "size": 2},
        "down",
        "Too vague.",
    )
    assert page.evaluate("navigator.clipboard.readText()") == "On its way."
    button(chat, "New chat").click()
    button(chat, "Earlier conversations").click()
    chat.get_by_role("navigation").get_by_role("button", name="Where is it?").click()
    expect(button(chat, "Bad answer")).to_have_attribute("aria-pressed", "true")


def test_the_apis_docs_page_needs_no_other_host(page):
    page.goto("/api/docs")
    page.get_by_text("Start Run").click()
    expect(page.get_by_text("Idempotency-Key").first).to_be_visible()
