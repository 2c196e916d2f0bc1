"""The dashboard and the HTML report, in Chromium."""

import hashlib
import subprocess
from pathlib import Path

import pytest
from fake_host import attack, fake_host
from markdown_it import MarkdownIt
from playwright.sync_api import expect
from serving import HOSTILE, HOSTILE_LOG, SAMPLE, served
from watching import LOGWITNESS

from logwitness.views.html import built

expect.set_options(timeout=60_000)


@pytest.fixture
def page(browser):
    page, errors = browser.new_page(), []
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


def test_upload_ask_open_a_citation_and_approve_a_plan(page, tmp_path, monkeypatch):
    changes = fake_host(tmp_path / "bin", monkeypatch)
    subprocess.run(
        [*LOGWITNESS, "watch", "-", "--approve=ask"], input=attack().encode(), check=True, capture_output=True
    )
    with served() as api:
        page.goto(str(api.base_url))
        page.get_by_label("Incident logs", exact=True).set_input_files(list((SAMPLE / "abnormal").iterdir()))
        page.get_by_label("Healthy logs (optional), by name").select_option("normal")
        page.get_by_label("Question").fill("Why is OpenStack unstable?")
        page.keyboard.press("Enter")
        expect(page.get_by_role("heading", name="Diagnosed: kernel")).to_be_focused()
        expect(page.get_by_label("verify: visited")).to_be_visible()
        expect(page.get_by_role("img", name="nova-api")).to_be_visible()
        citation = page.locator(".chain details", has_text="nova-conductor.log:")
        expect(citation.locator(".cited")).to_be_hidden()
        citation.locator("summary").press("Enter")
        expect(citation.locator(".cited")).to_contain_text("AMQP server")
        expect(citation.locator(".lines > div")).to_have_count(5)

        page.get_by_role("link", name="Incidents").click()
        assert changes() == []
        page.get_by_role("button", name="Approve block_ip 203.0.113.5").click()
        expect(page.get_by_role("status").filter(has_text="applied")).to_be_visible()
        assert "203.0.113.5 drop" in changes()[0]


def assert_it_stays_text(page):
    expect(page.locator(".cited").first).to_contain_text(HOSTILE)
    assert page.locator("#root img, #root script, article a").count() == 0 and page.title() != "1"


def test_html_in_a_line_stays_text_in_the_dashboard_behind_a_token(page, monkeypatch):
    monkeypatch.setenv("LOGWITNESS_TOKEN", "a-token-of-enough-length")
    with served() as api:
        page.goto(str(api.base_url))
        page.get_by_label("needs its token").fill("a-token-of-enough-length")
        with page.expect_navigation():
            page.keyboard.press("Enter")
        file = {"name": "app.log", "mimeType": "text/plain", "buffer": HOSTILE_LOG.encode()}
        page.get_by_label("Incident logs", exact=True).set_input_files(file)
        page.get_by_role("button", name="Diagnose", exact=True).click()
        assert_it_stays_text(page)


def test_and_in_the_html_report_which_needs_nothing_else(page, cli, tmp_path):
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
    (tmp_path / "app.log").write_text(HOSTILE_LOG.replace("No space left on device", "``` | it failed"))
    page.set_content(MarkdownIt().render(cli("--current-logs", tmp_path / "app.log", "--format", "markdown")[1]))
    assert HOSTILE in page.inner_text("body") and page.locator("img, script, a").count() == 0
