"""lda and bertopic, on made-up reviews and on the made-up sample."""

import csv
import html
import random
import sys

import numpy as np
import polars as pl
import pytest
import requests
from PIL import Image

from riskassets.discovery.clusters import merged
from riskassets.discovery.texts import unit
from riskassets.discovery.words import coherence, label_of
from riskassets.risks.taxonomy import read_taxonomy
from riskassets.risks.verdicts import read_verdicts
from riskassets.store.factors import risk_factor_texts
from riskassets.store.warehouse import Warehouse
from riskassets_tests.awkward import SCRIPT
from riskassets_tests.explorer.serving import exploring
from riskassets_tests.llm.server import material, says, serving
from riskassets_tests.running import query, riskassets

for library in ("gensim", "sklearn", "wordcloud"):
    pytest.importorskip(library)

THEMES = {
    "delivery": "delivery parcel courier late driver shipping package arrived tracking warehouse",
    "login": "password login account reset locked username verification code email authentication",
    "food": "pizza pasta tasty cheese sauce dinner salad dessert flavour restaurant",
}
FORMULA = "=cmd parcel delivery courier late driver"


def reviews():
    lots = random.Random(0)
    rows = [(name, " ".join(lots.sample(words.split(), 6))) for _ in range(25) for name, words in THEMES.items()]
    return [*rows, rows[0], ("delivery", FORMULA)]


def write(path, rows, encoding="utf-8", **dialect):
    with path.open("w", newline="", encoding=encoding) as file:
        csv.writer(file, **dialect).writerows([("id", "text"), *rows])
    return path


@pytest.mark.parametrize("method", ["lda", "bertopic"])
def test_a_file_s_themes_are_found_and_are_the_same_however_it_is_saved(method, tmp_path):
    def run(file, *options):
        where = ("--texts", file, "--output", output, "--warehouse", tmp_path / "w")
        outcome = riskassets("discover", method, "--topics", 3, *where, *options)
        assert outcome.status == 0 and f"Results: {output}" in outcome.out, outcome.err
        return {path.name: path.read_bytes() for path in output.iterdir() if path.name != "run.json"}

    output, clean = tmp_path / "out", write(tmp_path / "clean.csv", reviews())
    if method == "lda":
        sweep = pl.read_csv(run(clean, "--sweep")["sweep.csv"])
        assert set(sweep["unit"]) == {"whole", "50", "100", "200"} and set(sweep["topics"]) == {3}
        assert sweep["alpha"].n_unique() == sweep["eta"].n_unique() == 3 and sweep["chosen"].sum() == 1
        assert 10 <= sweep["perplexity"].min() < 25  # each theme has 10 words, of 30
        assert Image.open(output / "word_clouds.png").format == "PNG"
    first = run(clean)
    assert "sweep.csv" not in first
    assert run(write(tmp_path / "saved.csv", reviews(), "utf-16", delimiter=";")) == first

    assigned, topics = pl.read_csv(first["text_topics.csv"]), pl.read_csv(first["topics.csv"])
    assert assigned.n_unique(["id", "topic_no"]) == assigned["topic_no"].n_unique() == 3
    assert assigned["text"][-1] == f"'{FORMULA}" and topics["size"].sum() == len(reviews())
    for theme, words in assigned.join(topics, "topic_no")["id", "words"].unique().rows():
        assert set(words.split(", ")[:5]) <= set(THEMES[theme].split())
    assert not (tmp_path / "w/riskassets.duckdb").exists() and not (tmp_path / "w/results").exists()


def test_hdbscan_keeps_the_themes_apart(tmp_path):
    pytest.importorskip("bertopic")
    where = ("--texts", write(tmp_path / "reviews.csv", reviews()), "--output", tmp_path / "out")
    outcome = riskassets("discover", "bertopic", "--clustering", "hdbscan", *where, "--warehouse", tmp_path / "w")
    assert outcome.status == 0, outcome.err
    assigned = pl.read_csv(tmp_path / "out/text_topics.csv").drop_nulls("topic_no")
    assert set(assigned["id"]) == set(THEMES)
    assert assigned.n_unique(["id", "topic_no"]) == assigned["topic_no"].n_unique()


@pytest.mark.parametrize(
    ("method", "texts", "options", "cause"),
    [
        ("lda", [], [], "has no texts"),
        ("bertopic", ["the same"] * 50, [], "at least 20 different texts, and"),
        ("lda", [text for _, text in reviews()], ["--topics", 40], "with 40 topics needs at least 120"),
        ("lda", list(map(str, range(50))), [], "only 0 telling words"),
        ("bertopic", [f"good{' ' * n}app" for n in range(1, 30)], [], "all read the same"),
        ("lda", None, [], "has no risk factors"),
    ],
)
def test_too_little_data_is_one_line(method, texts, options, cause, tmp_path):
    given = [] if texts is None else ["--texts", write(tmp_path / "few.csv", enumerate(texts))]
    outcome = riskassets("discover", method, *given, *options, "--warehouse", tmp_path / "w")
    assert outcome.status == 1 and cause in outcome.err and outcome.err.count("\n") == 1


def test_a_user_s_file_is_not_overwritten_and_a_missing_extra_is_named(tmp_path, monkeypatch):
    file = write(tmp_path / "topics.csv", reviews())
    command = ("discover", "lda", "--texts", file, "--output", tmp_path, "--warehouse", tmp_path / "w")
    assert f"{file} would be overwritten" in riskassets(*command).err and file.read_text().startswith("id,text")
    monkeypatch.delitem(sys.modules, "riskassets.discovery.lda")
    monkeypatch.setitem(sys.modules, "gensim.models", None)
    assert "[discovery]" in riskassets(*command).err


def test_a_factor_s_embedding_is_its_own_whichever_others_are_asked_for(sample_warehouse):
    texts = risk_factor_texts(Warehouse(sample_warehouse))
    assert sorted(texts.table["caption"]) == sorted(
        c for (c,) in query(sample_warehouse, "select caption from risk_factors")
    )
    assert np.allclose(texts.take([90, 3, 41]).embeddings, texts.embeddings[[90, 3, 41]])
    assert (texts.embeddings * texts.embed(texts.table["caption"].to_list())).sum(axis=1).min() > 0.6


def test_from_the_warehouse_s_topics_to_an_emerging_risk_its_page_and_a_draft_type(warehouse, tmp_path, monkeypatch):
    def name(request):
        is_ai = any("artificial intelligence" in text.lower() for text in material(request)["texts"])
        return says({"name": f"AI {SCRIPT}" if is_ai else "?", "description": "Machines that think."})

    where = ("--warehouse", warehouse)
    assert "run `riskassets discover bertopic`" in riskassets("emerging", *where).err
    with serving(name) as server:
        monkeypatch.setenv("OPENAI_BASE_URL", server.url)
        monkeypatch.setenv("RISKASSETS_LLM_MODEL", "scripted")
        outcome = riskassets("discover", "bertopic", "--topics", 15, *where)
    assert "Estimate: about 15 calls" in outcome.out and "Used 15 calls" in outcome.out, outcome.err
    assert query(warehouse, "select count(*) from factor_topics") == query(
        warehouse, "select count(*) from risk_factors"
    )
    assert query(warehouse, "from topics where label = '?' or map_x is null") == []  # no name, so its words stay
    [(number,)] = query(warehouse, "select topic_no from topics where label like 'AI %'")
    assert f"AI {SCRIPT} (topic {number})" in riskassets("emerging", "--year", 2024, *where).out
    assert "grew in 1999" in riskassets("emerging", "--year", 1999, *where).err

    with exploring(warehouse) as site:
        for path in ("/topics?year=2024", f"/topic/bertopic/{number}"):
            page = requests.get(site + path).text
            assert SCRIPT not in page and html.escape(SCRIPT) in page and "artificial intelligence" in page
        assert "artificial intelligence" in requests.get(f"{site}/topic/bertopic/{number}?csv=risk_factors").text
        assert requests.get(f"{site}/topic/lda/1").status_code == 404
    assert SCRIPT not in (warehouse / "discovery/bertopic/topic_map.svg").read_text()

    draft = ("draft-type", "bertopic", number, "--output", tmp_path, *where, "--name")
    assert "already a risk type" in riskassets(*draft, "Artificial intelligence").err
    assert riskassets(*draft, "Thinking machines").status == 0
    assert "is there already" in riskassets(*draft, "thinking_machines").err
    [(name, _, _, definition)] = read_taxonomy(tmp_path / "thinking_machines.yaml").rows()
    assert name == "thinking_machines" and definition.startswith("Machines that think. For example: “")
    judged = pl.read_csv(file := tmp_path / "thinking_machines-verdicts.csv")
    judged.with_columns(verdict=pl.col("text").str.contains("(?i)artificial intelligence")).write_csv(file)
    assert set(read_verdicts(file, [name])["verdict"]) == {True, False}


def test_a_small_group_that_is_like_no_other_stays_a_topic():
    centres = unit(np.array([[1, 0.1, 0, 0], [1, 0.3, 0, 0], [0.3, 1, 0, 0], [0, 0, 1, 0], [0, 0, 0, 1]]))
    groups = merged(centres, np.array([900, 800, 700, 5, 1]), count=3, smallest=5)
    assert groups[0] == groups[1] and len({groups[1], groups[2], groups[3]}) == 3


def test_coherence_and_labels():
    texts = pl.Series(["red blue", "red blue", "green", "green", "red green"])
    assert coherence([["red", "blue"]], texts[:4]) == pytest.approx(1) and coherence([["blue", "green"]], texts) == -1
    assert coherence([["red", "green"]], texts) == pytest.approx(np.log(1 / 6 / 0.25) / np.log(6))
    openings = ["Taxes on real estate, and tax audits."] * 3
    assert label_of(["oecd", "estate", "taxes", "real", "tax", "levy"], openings) == "real estate, taxes, oecd"
