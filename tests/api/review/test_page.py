"""`onefold review` and its page, in headless Chromium."""

import os
import re
import shutil
import signal
import subprocess

import polars as pl
import psutil
import pytest
from playwright.sync_api import expect, sync_playwright

from tests.workers.cluster import ONEFOLD

MARKUP = "<img src=page/icon.svg><b>Ann</b>"


@pytest.fixture(scope="module")
def link(tmp_path_factory):
    home, scratch = tmp_path_factory.mktemp("home"), tmp_path_factory.mktemp("scratch")
    environment = os.environ | {"TMPDIR": str(scratch), "ONEFOLD_TOKEN": ""}
    command = [ONEFOLD, "review", f"--home={home}"]
    with psutil.Popen(command, env=environment, stderr=subprocess.PIPE, text=True) as server:
        try:
            printed = server.stderr.readline().removeprefix("Open ").strip()
            assert [socket.laddr.ip for socket in server.net_connections()] == ["127.0.0.1"]
            yield printed
        finally:
            server.send_signal(signal.SIGINT)
        assert server.wait(60) == 0
    assert not list(scratch.iterdir())


@pytest.fixture(scope="module")
def browser():
    program = next(filter(None, map(shutil.which, ("chromium", "chromium-browser"))), None)
    if program is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("Chromium is not installed")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=["--disable-gpu"])


@pytest.fixture
def page(browser, link):
    """Afterwards, it has thrown no error, broken no policy and asked no other host."""
    page, faults, origin = browser.new_page(), [], link.partition("#")[0]
    # The first job on a machine compiles its kernels.
    page.set_default_timeout(90_000)
    expect.set_options(timeout=90_000)
    page.on("pageerror", faults.append)
    page.on("console", lambda line: "policy" in line.text.lower() and faults.append(line.text))
    page.on("request", lambda request: origin in request.url or faults.append(request.url))
    yield page
    page.close()
    assert not faults


def downloaded(page, button):
    with page.expect_download() as download:
        page.get_by_role("button", name=button).click()
    return pl.read_csv(download.value.path(), infer_schema=False)


def as_file(name, frame):
    return {"name": name, "mimeType": "text/csv", "buffer": frame.write_csv().encode()}


def test_upload_review_rerun_and_download(page, link, people):
    given, entity = people.drop("entity"), dict(people.select("id", "entity").rows())
    page.goto(link)
    page.locator("input[type=file]").set_input_files(as_file("people.csv", given))
    expect(page.locator(".readings")).to_contain_text("birth-date")
    expect(page.locator(".histogram")).to_have_count(3)
    assert "token" not in page.url
    before = dict(downloaded(page, "Download result").select("id", "cluster_id").rows())

    page.get_by_role("link", name="Clusters of size 2:").click()
    expect(page.locator(".groups mark").first).to_be_visible()
    expect(page.locator(".weights")).to_contain_text("last_name")

    page.get_by_role("link", name="Review").click()
    ids, answers = page.locator(".comparison thead th"), {}
    first = ids.nth(1).inner_text()
    page.keyboard.press("y")
    expect(page.get_by_role("button", name="Undo")).to_be_enabled()
    page.keyboard.press("u")
    expect(page.get_by_role("button", name="Undo")).to_be_disabled()
    expect(ids.nth(1)).to_have_text(first)
    for _ in range(8):
        shown = ids.all_inner_texts()
        one, other = sorted(shown[1:3])
        answers[one, other] = entity[one] == entity[other]
        page.keyboard.press("y" if answers[one, other] else "n")
        expect(ids).not_to_have_text(shown)
    assert any(same != (before[one] == before[other]) for (one, other), same in answers.items())

    page.get_by_role("button", name="Rerun with 8 new answers").click()
    expect(page.locator(".heading")).to_contain_text("with decisions")
    result = downloaded(page, "Download result")
    after = dict(result.select("id", "cluster_id").rows())
    assert result.select(given.columns).equals(given)
    assert {pair: after[pair[0]] == after[pair[1]] for pair in answers} == answers
    decisions = downloaded(page, "Download decisions").rows()
    assert {(one, other): match == "1" for one, other, match in decisions} == answers


def test_two_reviewers_see_their_conflict_and_settle_it(page, browser, link, people):
    page.goto(link)
    page.locator("input[type=file]").set_input_files(as_file("few.csv", people.drop("entity")[9:]))
    page.get_by_role("link", name="Review").click()
    expect(page.locator(".comparison")).to_be_visible()
    with browser.new_context() as elsewhere:
        second = elsewhere.new_page()
        second.goto(link)
        second.goto(page.url)
        second.get_by_label("Answering as").fill("")
        # The Y and the N of the name are no answers.
        second.keyboard.type(f"Lyn {MARKUP}\n")
        page.keyboard.press("y")
        expect(page.get_by_text("So far: 1 same")).to_be_visible()
        second.keyboard.press("n")
        expect(second.locator(".conflict")).to_contain_text(f"Lyn {MARKUP}: different")
        expect(second.get_by_role("link", name="1 conflict to settle")).to_be_visible()
        second.keyboard.press("n")
        expect(second.get_by_text("So far: 0 same, 1 different", exact=True)).to_be_visible()


def test_a_link_shows_markup_as_text(page, link, people):
    marked = people.drop("entity").with_columns(
        pl.lit(MARKUP).alias(MARKUP), id=pl.lit(MARKUP) + pl.col("id")
    )
    page.goto(link)
    page.get_by_role("button", name="Link two tables").click()
    for side, rows in enumerate((marked[:150], marked[150:])):
        page.locator("input[type=file]").nth(side).set_input_files(as_file(f"<b>{side}.csv", rows))
    expect(page.locator("h1")).to_have_text("<b>0.csv + <b>1.csv")
    for tab, part in (("Overview", ".readings"), ("Links", "aside"), ("Review", ".comparison")):
        page.get_by_role("link", name=tab, exact=True).click()
        expect(page.locator(part)).to_contain_text(MARKUP)
        assert page.locator("main img, main b").count() == 0


def test_it_asks_for_the_token_and_says_why_a_job_failed(page, link):
    address, _, token = link.partition("#token=")
    page.goto(address)
    page.get_by_label("Token").fill(token)
    page.keyboard.press("Enter")
    expect(page.get_by_text("this computer")).to_be_visible()
    twice = pl.DataFrame({"id": [1, 1], "name": ["Ann", "Bo"]})
    page.locator("input[type=file]").set_input_files(as_file("twice.csv", twice))
    expect(page.locator(".problem")).to_have_text(re.compile("twice.csv: rows 1 and 2 have the"))
