import shutil
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest
import requests

pytest.importorskip("gensim")

from riskassets.errors import UserError
from riskassets_tests.explorer.serving import exploring
from riskassets_tests.running import query, riskassets
from riskassets_tests.signals.labelled import classified, made_up, write_labels

SUBJECTS = {
    "<b>crime</b>": "bribery laundering fraud arrested prosecutors",
    "sport": "football goal league striker coach",
    "weather": "storm rain flood wind forecast",
}
PAGE = """<!doctype html><title>News</title><nav>football goal league striker</nav><script>storm(rain)</script>
<article><p>coach</p></article><article><h1>Café owner arrested</h1><p>Prosecutors allege <a>fraud</a>.</p></article>"""


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    """A warehouse that has had no run."""
    folder = tmp_path_factory.mktemp("risk2vec")
    data = write_labels(folder / "articles.csv", [(f"{text} <i>", label) for text, label in made_up(SUBJECTS, 20, 6)])
    outcome = riskassets("train", "risk2vec", "--data", data, "--warehouse", folder / "warehouse")
    assert outcome.status == 0 and "Cross-validated: accuracy 1.000" in outcome.out, outcome
    return shutil.move(folder / "warehouse", folder / "moved")


def test_each_line_gets_a_label_unless_no_word_is_known(trained):
    crime, blank, unknown, sport = classified(
        trained, "-", "--model", "risk2vec", lines="Fraud and bribery!\n\nxyzzy 42\nA goal for the striker"
    )
    assert (crime["text"], crime["label"], sport["label"]) == ("Fraud and bribery!", "<b>crime</b>", "sport")
    assert sum(crime["scores"].values()) == pytest.approx(1, abs=1e-3) and crime["scores"]["<b>crime</b>"] > 0.5
    assert (blank["label"], unknown["label"], unknown["scores"]) == (None, None, {})


def test_an_article_is_read_from_a_file_or_a_url_without_the_rest_of_its_page(trained, tmp_path):
    (tmp_path / "page.html").write_text(PAGE, "cp1252")
    (tmp_path / "empty.html").write_text("<html><script>load()</script></html>")
    (tmp_path / "paper.pdf").write_text("%PDF-1.7")
    (saved,) = classified(trained, tmp_path / "page.html", "--model", "risk2vec", "--article")
    assert (saved["text"], saved["label"]) == ("Café owner arrested\nProsecutors allege fraud.", "<b>crime</b>")
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path)) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        site = f"http://me:secret@127.0.0.1:{server.server_port}"
        assert classified(trained, f"{site}/page.html", "--model", "risk2vec") == [saved]
        for name, cause in [("gone", "answered 404"), ("empty.html", "has no text"), ("paper.pdf", "is not a web")]:
            with pytest.raises(UserError, match=rf"^http://127\S*/{name} {cause}"):
                classified(trained, f"{site}/{name}", "--model", "risk2vec")
        with pytest.raises(UserError, match="needs --model"):
            classified(trained, f"{site}/page.html")
        server.shutdown()


def test_the_explorer_shows_the_map_and_nearest_words(trained):
    nearest = query(trained, "select neighbour from nearest_words where word = 'fraud' and rank <= 3")
    assert {word for (word,) in nearest} < set(SUBJECTS["<b>crime</b>"].split())
    spreads = query(trained, "select stddev(x) + stddev(y) from risk2vec_documents group by rollup (label) order by 1")
    assert spreads[2][0] < spreads[3][0] / 2
    with exploring(trained) as site:
        page = requests.get(f"{site}/risk2vec?word=Fraud&document=1").text
        assert page.count("<circle") == 60 and f"word={nearest[0][0]}" in page
        assert "Labelled &lt;b&gt;crime" in page and "<i>" not in page
        assert "has no vector" in requests.get(f"{site}/risk2vec?word=xyzzy").text
        assert requests.get(f"{site}/risk2vec?document=61").status_code == 404
        assert "There is no sentiment model yet" in requests.get(f"{site}/tone").text


def test_a_model_that_is_not_there_names_its_command(trained):
    with pytest.raises(UserError, match="riskassets train sentiment --data FILE"):
        classified(trained, "-", "--model", "sentiment", lines="Sales rose.")
