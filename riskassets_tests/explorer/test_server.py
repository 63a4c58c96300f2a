import csv
import html
import io
import re
import shutil
import socket
from urllib.parse import parse_qs, urlsplit

import pytest
import requests
from selectolax.lexbor import LexborHTMLParser

from riskassets_tests.awkward import FORMULA, NOW, SCRIPT
from riskassets_tests.explorer.serving import exploring
from riskassets_tests.running import query, riskassets


@pytest.fixture(scope="module")
def awkward_site(awkward_warehouse):
    with exploring(awkward_warehouse) as address:
        yield address


def crawl(site):
    """Follows links from the market, one of each kind, and gives every response."""
    waiting, kinds, responses = ["/"], set(), {}
    with requests.Session() as session:
        while waiting:
            path = waiting.pop()
            parts = urlsplit(path)
            given = parse_qs(parts.query)
            if (kind := (parts.path.split("/")[1], *given.get("csv", sorted(given)))) in kinds:
                continue
            kinds.add(kind)
            response = responses[path] = session.get(site + path)
            assert response.status_code == 200, path
            if "csv" not in given:
                links = (link.attributes["href"] for link in LexborHTMLParser(response.text).css("a[href^='/']"))
                waiting += [link.split("#")[0] for link in links]
    return responses


def table(response):
    return list(csv.DictReader(io.StringIO(response.content.decode("utf-8-sig"))))


def test_every_kind_of_link_leads_somewhere_and_text_stays_text(awkward_site):
    pages = {path: response.text for path, response in crawl(awkward_site).items() if "csv=" not in path}
    kinds = {urlsplit(path).path.split("/")[1] for path in pages}
    assert kinds >= {"", "companies", "company", "filing", "changes", "compare", "risks", "risk", "sentences", "search"}
    assert not any(SCRIPT in page for page in pages.values())
    [filing] = table(requests.get(f"{awkward_site}/companies?year={NOW}&status=found&csv=companies"))
    for path in (f"/filing/{filing['filing_id']}", f"/changes/{filing['filing_id']}", f"/search?year={NOW}&q={SCRIPT}"):
        page = requests.get(awkward_site + path).text
        assert SCRIPT not in page and html.escape(SCRIPT) in page
    rows = table(requests.get(f"{awkward_site}/sentences?type=cyberattack&year={NOW}&csv=sentences"))
    assert (f"'@{SCRIPT}", f"'{FORMULA}") in [(row["name"], row["text"]) for row in rows]


def test_a_type_that_is_not_counted_never_shows_as_zero(awkward_site):
    market = LexborHTMLParser(requests.get(awkward_site).text)
    assert [cell.text() for cell in market.css("tr:has(a[href='/risk/comets']) td")] == ["not counted"] * 3
    for path in ("/risk/comets", "/sentences?type=comets"):
        page = requests.get(awkward_site + path).text
        assert "Not counted" in page and "0%" not in page and SCRIPT not in page


def test_a_number_has_exactly_its_sentences(sample_site, sample_warehouse):
    sql = "select sum(sentences) from company_risk_counts where risk_type = 'inflation' and filing_year = 2023"
    rows = table(requests.get(f"{sample_site}/sentences?type=inflation&year=2023&csv=sentences"))
    assert len(rows) == query(sample_warehouse, sql)[0][0] > 0


def test_what_was_not_read_is_an_empty_cell(sample_site):
    rows = table(requests.get(f"{sample_site}/company/9900000005?csv=profile"))
    assert [(row["section_status"], row["sentences"]) for row in rows if row["filing_year"] == "2021"] == [
        ("not_required", "")
    ]


@pytest.mark.parametrize(
    ("path", "status"),
    [
        ("/company/7", 404),
        ("/company/x", 400),
        ("/filing/it's", 404),
        ("/risk/nothing", 404),
        ("/risk/", 404),
        ("/?year=1999", 404),
        ("/?industry=nothing", 404),
        ("/?csv=nothing", 404),
        ("/sentences", 400),
        ("/search?q=" + "a" * 301, 400),
        ("/search?q=%25_'\\(*%00é", 200),
        ("/search", 200),
        ("/companies?page=99&segments=1&self=2", 200),
        ("/nothing", 404),
    ],
)
def test_a_wrong_address_gets_a_page_that_says_so(sample_site, path, status):
    response = requests.get(sample_site + path)
    assert response.status_code == status and ("Nothing to show" in response.text) == (status != 200)


def test_a_phrase_is_found_from_the_start_of_a_word(sample_site):
    rows = table(requests.get(f"{sample_site}/search?q=WAR&year=2023&csv=sentences"))
    assert rows and all(re.search(r"\bwar\b", row["text"], re.IGNORECASE) for row in rows)


def test_only_local_host_names_are_served(sample_site):
    for host, status in (("example.com", 400), ("localhost.example.com", 400), ("localhost:8710", 200)):
        assert requests.get(sample_site, headers={"Host": host}).status_code == status


def test_a_new_publication_shows_without_a_restart(awkward_warehouse, tmp_path):
    warehouse = shutil.copytree(awkward_warehouse, tmp_path / "w")
    with exploring(warehouse) as site:
        assert "Made-up 3" in requests.get(f"{site}/companies").text
        assert riskassets("sources", "remove", awkward_warehouse.with_name("in"), "--warehouse", warehouse).status == 0
        assert "Made-up 3" not in requests.get(f"{site}/companies").text
        assert "has no filings" in crawl(site)["/"].text


def test_a_missing_warehouse_or_a_taken_port_is_one_line(sample_warehouse, tmp_path):
    assert "`riskassets run` publishes it" in riskassets("explore", "--warehouse", tmp_path).err
    with socket.create_server(("127.0.0.1", 0)) as taken:
        outcome = riskassets("explore", "--warehouse", sample_warehouse, "--port", taken.getsockname()[1])
    assert outcome.status == 1 and "choose another with --port" in outcome.err
