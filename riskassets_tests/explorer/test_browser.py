"""Each page in a real browser, on the made-up sample."""

import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from riskassets_tests.running import query

FLAGS = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]
QUILLFEATHER, PELLUCID = "/company/9900000001", "/company/9900000005"
expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("chromium is not on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=[*FLAGS, "--disable-sync", "--no-first-run"])


@pytest.fixture
def page(browser, sample_site):
    """Fails its test on an error in the console, or a request for anything but the explorer."""
    with browser.new_context(base_url=sample_site) as context:
        page, faults = context.new_page(), []
        page.on("console", lambda message: message.type == "error" and faults.append(message.text))
        page.on("pageerror", lambda error: faults.append(error.message))
        page.on("request", lambda request: request.url.startswith(sample_site) or faults.append(request.url))
        yield page
    assert not faults


def click(page, name):
    with page.expect_navigation():
        page.get_by_role("link", name=name, exact=True).first.click()


def test_a_cell_of_the_heat_map_leads_to_its_sentences_in_their_filing(page):
    page.goto("/")
    expect(page.locator("#risers")).to_contain_text("Artificial intelligence")
    page.get_by_label("Industry").select_option("Electronics")
    expect(page.locator("h1")).to_contain_text("Electronics")
    cell = page.locator("#heat-map tr", has_text="Cyberattack").locator("td a").last
    number = cell.inner_text()
    cell.click()
    expect(page.locator("#totals")).to_contain_text(f"{number} 2 of 2 read")
    sentence = page.locator("blockquote a").first
    text = sentence.inner_text()
    sentence.click()
    expect(page.locator("mark:target")).to_have_text(text)


def test_what_was_not_read_says_so(page):
    page.goto("/?industry=Banks")
    expect(page.locator("#heat-map tr", has_text="Pandemic").locator("td").first).to_have_text("not read")
    page.goto(f"{PELLUCID}?year=2021")
    expect(page.locator("#profile td").first).to_have_text("not read")
    click(page, "Filing")
    expect(page.locator("article")).to_contain_text("unknown, not zero")
    page.goto("/companies?year=2021")
    click(page, "Not read")
    expect(page.locator("tbody tr")).to_have_count(2)


def test_companies_are_ranked_by_what_they_added(page):
    page.goto("/companies?year=2022")
    click(page, "Added")
    expect(page.locator("tbody tr").last).to_contain_text("not compared")
    added = page.locator("tbody .badge.added").first
    number = int(added.inner_text())
    added.click()
    expect(page.locator(".redline.added")).to_have_count(number)


def test_search_finds_a_company_and_a_phrase(page):
    page.goto("/")
    for words, where, expected in (("quillx", "#matches", "Quillfeather"), ("export", "blockquote mark", "xport")):
        page.get_by_role("searchbox").fill(words)
        with page.expect_navigation():
            page.keyboard.press("Enter")
        expect(page.locator(where).first).to_contain_text(expected)


def test_a_company_shows_its_peers_and_changes_and_downloads_them(page):
    page.goto(QUILLFEATHER)
    expect(page.locator("#similar tbody tr").first).to_contain_text("Tarnwick")
    expect(page.locator("#changes .added").first).to_be_visible()
    with page.expect_download() as download:
        page.locator("#peers .csv").click()
    assert "peers_share" in download.value.path().read_text()
    share = page.locator("#peers td.muted a").last
    number = share.inner_text()
    share.click()
    expect(page.locator("#totals dd").last).to_have_text(number)


def test_a_higher_level_highlights_fewer_sentences(page):
    page.goto(QUILLFEATHER)
    click(page, "Filing")
    marked = []
    for level in ("All", "Low · Q1", "Median", "High · Q3"):
        click(page, level)
        marked.append(page.locator("article mark").count())
    assert [round(4 * count / marked[0]) for count in marked] == [4, 3, 2, 1]


def test_the_redline_marks_words(page):
    page.goto(QUILLFEATHER)
    click(page, "Redline")
    expect(page.locator(".redline.added ins").first).to_be_visible()
    expect(page.locator(".redline.reworded ins", has_text="stop lending")).to_have_text("stop lending and")
    expect(page.locator(".redline.removed del").first).to_be_visible()
    page.goto(f"{PELLUCID}?year=2022")
    click(page, "Redline")
    expect(page.locator("main")).to_contain_text("No comparison")


@pytest.mark.parametrize("way", ["Found by search", "Most similar", "Industry: Electronics"])
def test_two_filings_are_chosen_and_shown_side_by_side(page, way):
    page.goto(QUILLFEATHER)
    page.locator(".views").get_by_text("Compare").click()
    page.get_by_label("Company to compare").fill("tarn")
    with page.expect_navigation():
        page.get_by_role("button", name="Find").click()
    page.locator("section", has_text=way).get_by_role("link").first.click()
    expect(page.locator(".pane header h2")).to_contain_text(["Quillfeather", "Tarnwick"])
    left, right = (pane.bounding_box() for pane in page.locator(".pane").all())
    assert left["y"] == right["y"] and left["x"] + left["width"] < right["x"]


def test_a_risk_type_shows_what_it_is_and_how_well_it_is_read(page, sample_warehouse):
    page.goto("/risks")
    page.get_by_role("link", name="Cyberattack").first.click()
    sql = "select precision, precision_low, precision_high from thresholds where risk_type = 'cyberattack'"
    [(precision, low, high)] = query(sample_warehouse, sql)
    expect(page.locator("#accuracy dd")).to_contain_text([f"{precision:.2f}", f"{low:.2f} to {high:.2f}"])
    expect(page.locator("#trend rect")).to_have_count(4)
    for part in ("#keywords .chip", "#companies tr", "#examples blockquote"):
        expect(page.locator(part).first).to_be_visible()
    click(page, "Share of text")
    share = page.locator("#trend text").last.text_content()
    page.locator("#trend svg").last.click()
    expect(page.locator("#totals dd").last).to_have_text(share)
    page.locator("#industries").get_by_text("Electronics").click()
    expect(page.locator("#totals")).to_contain_text("of 2 read")


def test_no_page_is_wider_than_a_phone(page, sample_warehouse):
    [(one,), (two,)] = query(sample_warehouse, "select filing_id from filings where filing_year = 2024 limit 2")
    page.set_viewport_size({"width": 375, "height": 700})
    paths = ["/", "/companies", "/search?q=we", "/sentences?type=inflation", QUILLFEATHER, "/risks", "/risk/war"]
    paths += [f"/filing/{one}", f"/changes/{one}", f"/compare?left={one}", f"/compare?left={one}&right={two}"]
    for path in paths:
        assert page.goto(path).ok
        assert page.locator("html").evaluate("html => html.scrollWidth") <= 375, path
