"""The dashboard and the HTML report, in Chromium."""

import hashlib
import re
import threading
from datetime import datetime, timedelta
from pathlib import Path

import pytest
from markdown_it import MarkdownIt
from playwright.sync_api import expect
from serving import HOSTILE, HOSTILE_LOG, SAMPLE, private_environment, served
from watching import started

from logwitness.views.html import built

expect.set_options(timeout=60_000)
PHONE = {"width": 360, "height": 720}
TOKEN = "a-token-of-enough-length"


@pytest.fixture
def page(browser):
    page, errors = browser.new_page(), []
    page.set_default_timeout(60_000)
    page.on("pageerror", lambda error: errors.append(error))
    page.on("console", lambda message: "Content Security Policy" in message.text and errors.append(message.text))
    yield page
    page.close()
    assert errors == []


def test_the_committed_bundle_is_built_from_these_sources():
    sources = sorted((Path(__file__).parents[2] / "web/src").iterdir(), key=lambda path: path.name)
    assert built("sources.sha256") == hashlib.sha256(b"".join(path.read_bytes() for path in sources)).hexdigest(), (
        "run make web"
    )


@pytest.fixture(scope="module")
def place(tmp_path_factory):
    folder = tmp_path_factory.mktemp("dashboard")
    return {"cwd": folder, "env": private_environment(folder)}


@pytest.fixture(scope="module")
def url(place):
    with served("--workers", 1, **place) as api:
        yield str(api.base_url)


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def by_keys(page, target):
    """Reach it with Tab alone, and press Enter."""
    expect(target).to_be_visible()
    element = target.element_handle()
    for _ in range(200):
        if element.evaluate("element => element === document.activeElement"):
            return page.keyboard.press("Enter")
        page.keyboard.press("Tab")
    pytest.fail(f"Tab does not reach {target}")


def assert_it_fits(page):
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")


def test_upload_follow_up_explore_compare_and_give_feedback(page, url, place):
    page.goto(url)
    first, *others = sorted((SAMPLE / "abnormal").iterdir())
    for pick in ([first], [Path(__file__), *others]):
        page.get_by_label("Incident logs", exact=True).set_input_files(pick)
        expect(button(page, f"Remove {pick[0].name}")).to_be_visible()
    button(page, "Remove test_dashboard.py").click()
    expect(page.locator(".picked li")).to_have_count(1 + len(others))
    page.get_by_label("Healthy logs (optional), by name").select_option("normal")
    page.get_by_label("Question").fill("Why is OpenStack unstable?")
    page.keyboard.press("Enter")
    expect(page.get_by_role("heading", name="Diagnosed: kernel")).to_be_focused()
    expect(page.get_by_text("The uploaded logs are deleted at")).to_be_visible()
    expect(page.get_by_role("img", name="nova-api")).to_be_visible()
    cause = page.locator(".verdict .cited code").first.inner_text()

    page.get_by_label("Ask a follow-up").fill("errors per service")
    page.keyboard.press("Enter")
    page.get_by_text("Rows (").click()
    with page.expect_download() as saved:
        button(page, "Save as CSV").click()
    assert saved.value.path().read_text().startswith("service,")

    page.locator(".verdict").get_by_role("button", name="Explore around").first.click()
    expect(page.locator(".record[aria-selected=true]")).to_be_in_viewport()
    expect(page.get_by_label("The chosen record")).to_contain_text(cause)
    counted = page.get_by_role("status").filter(has_text="records")
    everything, box = counted.inner_text(), page.get_by_role("img", name="Records over time").bounding_box()
    page.mouse.move(box["x"] + box["width"] * 0.2, box["y"] + 20)
    page.mouse.down()
    page.mouse.move(box["x"] + box["width"] * 0.4, box["y"] + 20)
    page.mouse.up()
    expect(page.get_by_label("From (UTC)")).not_to_be_empty()
    expect(counted).not_to_have_text(everything)
    in_range, services = counted.inner_text(), page.locator(".record > :nth-child(2)")
    page.get_by_label("Service").select_option("nova-api")
    expect(counted).not_to_have_text(in_range)
    expect(services.first).to_have_text("nova-api")
    expect(services.filter(has_not_text="nova-api")).to_have_count(0)

    page.get_by_role("link", name="Compare").click()
    button(page, "Before → after").click()
    expect(page.get_by_role("columnheader", name="Before → after ▾")).to_be_visible()
    row = page.get_by_role("row").filter(has_text="Killed process")
    expect(row).to_contain_text("new")
    row.get_by_role("button", name="Show its lines").click()
    expect(page.locator(".record").first).to_contain_text("Killed process")

    page.get_by_label("The chosen record").get_by_role("button", name="This was the cause").click()
    feedback = place["cwd"] / "logwitness-feedback.toml"
    assert not feedback.exists()
    button(page, "Remember it").click()
    expect(page.get_by_label("Follow-ups")).to_contain_text("Feedback in")
    assert "killed process" in feedback.read_text()
    feedback.unlink()
    button(page, "Hand-over note").click()
    expect(page.get_by_role("dialog")).to_contain_text("errors per service")


def test_on_a_phone_by_keyboard_through_a_long_log_that_is_still_growing(page, url, tmp_path):
    start, count = datetime(2025, 1, 1), 400_000
    with (live := tmp_path / "shop.log").open("w") as log:
        log.writelines(f"{start + timedelta(seconds=n // 10)} INFO order {n + 1} paid\n" for n in range(count))
    (empty := tmp_path / "healthy.log").write_text("\n")
    page.set_viewport_size(PHONE)
    page.goto(url)
    for label, file in (("Incident logs", live), ("Healthy logs (optional)", empty)):
        page.get_by_label(label, exact=True).set_input_files(file)
        expect(button(page, f"Remove {file.name}")).to_be_visible()
    with live.open("a") as log:
        log.write("2025-01-02 00:00:00 INFO one more\n")
    by_keys(page, button(page, "Diagnose"))
    expect(page.get_by_role("alert").filter(has_text="healthy logs are empty")).to_be_in_viewport()
    by_keys(page, button(page, "Remove healthy.log"))
    assert_it_fits(page)
    by_keys(page, button(page, "Diagnose"))
    by_keys(page, button(page, "errors per service"))
    expect(page.get_by_text("Read as:")).to_be_visible()
    assert_it_fits(page)

    by_keys(page, page.get_by_role("link", name="Explore"))
    expect(page.get_by_text("400,000 records", exact=True)).to_be_visible()
    by_keys(page, page.get_by_role("listbox"))
    page.keyboard.press("End")
    page.keyboard.press("ArrowUp")
    expect(page.locator(".record[aria-selected=true]")).to_contain_text(f"order {count - 1} paid")
    page.get_by_role("listbox").evaluate("list => list.scrollTo(0, (list.scrollHeight - list.clientHeight) / 2)")
    expect(page.locator(".record", has_text=f"order {count // 2} paid")).to_be_visible()
    assert page.locator(".record").count() < 40
    assert_it_fits(page)

    by_keys(page, page.get_by_role("link", name="Compare"))
    page.get_by_label("before and after a time").fill("5:00")
    page.keyboard.press("Enter")
    expect(page.get_by_text("0 changed, 1 the same")).to_be_visible()
    by_keys(page, button(page, "Dark theme"))
    page.reload()
    expect(button(page, "Light theme")).to_be_visible()
    assert_it_fits(page)


def test_a_dropped_folder_is_read(page, url, tmp_path):
    (tmp_path / "logs/db").mkdir(parents=True)
    (tmp_path / "logs/db/app.log").write_text(HOSTILE_LOG)
    page.goto(url)
    box, browser = page.locator(".drop").first.bounding_box(), page.context.new_cdp_session(page)
    data = {"items": [], "files": [str(tmp_path / "logs")], "dragOperationsMask": 1}
    for kind in ("dragEnter", "dragOver", "drop"):
        browser.send("Input.dispatchDragEvent", {"type": kind, "x": box["x"] + 9, "y": box["y"] + 9, "data": data})
    expect(button(page, "Remove logs/db/app.log")).to_be_visible()
    button(page, "Diagnose").click()
    assert_it_stays_text(page)


def test_approval_reaches_a_running_watch_while_the_list_holds_still(page, url, place):
    with started("watch", "--scenario=mixed", "--approve=ask", "--no-llm", "--format=json", **place) as (watch, _):
        threading.Thread(target=watch.stdout.read, daemon=True).start()
        page.goto(f"{url}#incidents")
        page.get_by_role("button", name="Approve").first.hover()
        approve = page.locator("button:hover")
        action, where = approve.get_attribute("aria-label").removeprefix("Approve "), approve.bounding_box()
        expect(page.locator("section:hover .summary")).not_to_contain_text("<*>")
        expect(page.get_by_role("button", name=re.compile(r"Show \d+ new"))).to_be_visible()
        assert (approve.get_attribute("aria-label"), approve.bounding_box()) == (f"Approve {action}", where)
        approve.click()
        page.set_viewport_size(PHONE)
        by_keys(page, button(page, f"Run {action}"))
        expect(page.get_by_text(re.compile(f"{re.escape(action)} in the simulator", re.I))).to_be_visible()
        assert_it_fits(page)


def assert_it_stays_text(page):
    expect(page.locator(".cited").first).to_contain_text(HOSTILE)
    assert page.locator("#root img, #root script, article a").count() == 0 and page.title() != "1"


def test_behind_a_token_an_investigation_outlives_the_server(page, monkeypatch):
    monkeypatch.setenv("LOGWITNESS_TOKEN", TOKEN)
    with served("--workers", 1) as api:
        page.goto(str(api.base_url))
        for typed, said in ((f"“{TOKEN}”", "curly quote"), ("another", "Wrong token."), (TOKEN, None)):
            page.get_by_label("needs its token").fill(typed)
            page.keyboard.press("Enter")
            if said:
                expect(page.get_by_role("alert")).to_contain_text(said)
        file = {"name": "app.log", "mimeType": "text/plain", "buffer": HOSTILE_LOG.encode()}
        page.get_by_label("Incident logs", exact=True).set_input_files(file)
        expect(button(page, "Remove app.log")).to_be_visible()
        button(page, "Diagnose").click()
        assert_it_stays_text(page)
    with served("--workers", 1, "--port", api.base_url.port):
        page.reload()
        assert_it_stays_text(page)
        expect(page.get_by_text("The uploaded logs have been deleted")).to_be_visible()
        page.get_by_role("link", name="Diagnose").click()
        page.get_by_role("searchbox").fill("certificate")
        expect(page.get_by_text("None matches")).to_be_visible()
        page.get_by_role("searchbox").fill("no SPACE")
        button(page, "Delete what went wrong?").click()
        button(page, "Delete").click()
        expect(page.get_by_text("None matches")).to_be_visible()


def test_html_in_a_line_stays_text_in_the_html_report_which_needs_nothing_else(page, cli, tmp_path):
    (tmp_path / "app.log").write_text(HOSTILE_LOG)
    cli("--current-logs", tmp_path / "app.log", "--format", "html", "-o", tmp_path / "report.html")
    fetched = []
    page.on("request", lambda request: fetched.append(request.url))
    page.goto(address := (tmp_path / "report.html").as_uri())
    assert_it_stays_text(page)
    assert fetched == [address]
    light = page.evaluate("getComputedStyle(document.body).backgroundColor")
    page.get_by_role("button", name="Dark theme").click()
    assert page.evaluate("getComputedStyle(document.body).backgroundColor") != light


def test_and_in_the_markdown_report(page, cli, tmp_path):
    (tmp_path / "app.log").write_text(HOSTILE_LOG.replace("No space", "``` | No space"))
    page.set_content(MarkdownIt().render(cli("--current-logs", tmp_path / "app.log", "--format", "markdown")[1]))
    assert HOSTILE in page.inner_text("body") and page.locator("img, script, a").count() == 0
