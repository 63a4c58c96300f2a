"""The three LLM methods, on made-up texts, with a scripted LLM that knows a few words."""

import csv
import json
import re
from contextlib import nullcontext

import numpy as np
import polars as pl
import pytest

from riskassets.discovery import assigning, comparing, consolidating, iterative, map_reduce, taxonomy
from riskassets.discovery.methods import METHODS
from riskassets.discovery.named import Topic
from riskassets.discovery.shape import Tools
from riskassets.discovery.texts import read_texts
from riskassets.errors import UserError
from riskassets.llm import LLM, Endpoint
from riskassets.risks.model import shipped_model
from riskassets.risks.taxonomy import shipped_taxonomy
from riskassets.risks.verdicts import read_verdicts
from riskassets_tests.llm.server import KEY, TOKENS, material, says, serving
from riskassets_tests.running import query, riskassets

RISKS = {  # a word: the risk's name, its description, and its class, family and type
    "hack": ("Cyberattacks", "Hackers may steal data.", ("technology", "information", "cyberattack")),
    "interest": ("Interest rates", "Interest rates may rise.", ("economy", "markets", "interest_rates")),
    "lawsuit": ("Litigation", "Lawsuits may be brought.", ("legal", "disputes", "litigation")),
}
SENTENCES = ["Hackers may steal data from", "Higher interest rates would burden", "A lawsuit may be filed against"]
TEXTS = [f"{start} our shop number {number}." for number in range(4) for start in SENTENCES]
NO_RISK = "The lobby has four blue chairs."


def named_in(material):
    return [risk for word, risk in RISKS.items() if word in json.dumps(material).lower()]


def knowing(request):
    asked = material(request)
    match request["response_format"]["json_schema"]["name"]:
        case "Risks":
            new = [risk for risk in named_in(asked["texts"]) if risk[0] not in asked["found"]]
            return says({"risks": [{"name": n, "description": d, "category": path[0]} for n, d, path in new]})
        case "Duplicates":
            return says({"groups": []})
        case "Chosen":
            wanted = [name for *_, path in named_in(asked["text"]) for name in path]
            return says({"chosen": [name for name in wanted if name in asked["choices"]]})
        case "Summary":
            return says(
                {"points": [f"{description} {asked['texts'][0][:60]}" for _, description, _ in named_in(asked)]}
            )
        case "Topics":
            return says({"topics": [{"name": name, "description": text} for name, text, _ in named_in(asked)]})
        case "Keywords":
            words = [word for word, risk in RISKS.items() if risk[0] == asked["topic"]["name"]]
            return says({"keywords": [*words, "hackers" * ("hack" in words), "(.*"]})
    fits = "text" in asked and asked["topic"]["name"] in [name for name, *_ in named_in(asked["text"])]
    return says({"verdict": "yes" if fits else "no"})


@pytest.fixture
def server(monkeypatch):
    with serving(knowing) as running:
        settings = {"RISKASSETS_LLM_MODEL": "made-up", "OPENAI_BASE_URL": running.url, "OPENAI_API_KEY": KEY}
        for name, value in settings.items():
            monkeypatch.setenv(name, value)
        yield running


@pytest.fixture
def tools(server, tmp_path):
    llm = LLM(Endpoint.from_environment(), tmp_path / "cache.sqlite")
    return Tools(0, llm, shipped_taxonomy(), lambda *_: nullcontext(lambda *_: None))


@pytest.fixture
def texts(tmp_path):
    def read(rows):
        pl.DataFrame({"text": rows}).write_csv(tmp_path / "texts.csv")
        return read_texts(tmp_path / "texts.csv", shipped_model())

    return read


def options(name, **changed):
    [method] = [method for method in METHODS if method.name == name]
    return {option.name: option.default for option in method.options} | changed


def labels(found):
    """Of each text that was read, in the file's order."""
    labelled = found.assignments.join(found.topics, "topic_no", "left").sort(pl.col("text_id").cast(int))
    return labelled["label"].to_list()


def largest_prompt(server):
    return max(sum(len(message["content"].encode()) for message in request["messages"]) for request in server.requests)


def test_taxonomy_is_estimated_stopped_resumed_published_and_its_verdicts_calibrate(server, warehouse):
    command = ("discover", "taxonomy", "--sample", 40, "--warehouse", warehouse)
    assert "calls and" in riskassets(*command, "--estimate").out and not server.requests
    server.script = lambda request: says({"chosen": [next(iter(material(request)["choices"]))]})
    stopped = riskassets(*command, "--budget", 12_000, "--sample", 200)
    assert stopped.status == 1 and "Stopped at the budget" in stopped.err
    assert len(server.requests) * TOKENS <= 12_000 and not query(warehouse, "from topics")

    done = riskassets(*command)
    assert done.status == 0 and " 0 answers were cached" not in done.out, done.err
    assert query(warehouse, "select method, label, size from topics") == [("taxonomy", "economic_downturn", 40)]
    assert query(warehouse, "select count(*) from factor_topics") == [(40,)]
    file = warehouse / "discovery" / "taxonomy" / "llm_verdicts.csv"
    verdicts = read_verdicts(file, shipped_taxonomy()["risk_type"].to_list())
    assert set(verdicts.select("risk_type", "verdict").rows()) == {("economic_downturn", True), ("inflation", False)}
    assert set(verdicts["text"]) <= {caption for (caption,) in query(warehouse, "select caption from risk_factors")}
    assert riskassets("calibrate", "--no-llm", "--verdicts", file, "--warehouse", warehouse).status == 0


def test_taxonomy_shows_only_the_chosen_branches_and_no_answer_is_no_outlier(server, tools, texts):
    server.script = lambda request: says("Hm.") if "mumble" in material(request)["text"] else knowing(request)
    given = texts([*TEXTS[:3], NO_RISK, "Hackers may start a lawsuit.", "Hackers mumble."])
    found = taxonomy.discover(given, tools, **options("taxonomy"))
    assert labels(found) == ["cyberattack", "interest_rates", "litigation", None, "cyberattack"]
    shown = [list(asked["choices"]) for asked in map(material, server.requests) if asked["text"] == TEXTS[0]]
    assert shown[1:] == [
        ["information", "innovation", "intellectual_property"],
        ["cyberattack", "it_failure", "privacy_regulation"],
    ]
    verdicts = found.tables["llm_verdicts"]
    assert verdicts.filter(risk_type="litigation")["verdict"].sort().to_list() == ["no", "no", "yes", "yes"]
    assert verdicts.filter(risk_type="it_failure", text=TEXTS[0])["verdict"].to_list() == ["no"]
    assert "Hackers mumble." not in verdicts["text"]


def test_a_long_flat_taxonomy_is_paged_and_the_pages_winners_meet(server, tools, texts, tmp_path):
    names = ["litigation", *(f"type_{number}" for number in range(100)), "cyberattack"]
    pl.DataFrame({"type": names, "definition": "A long definition. " * 200}).write_csv(file := tmp_path / "types.csv")
    found = taxonomy.discover(texts(["Hackers may start a lawsuit."]), tools, **options("taxonomy", taxonomy=file))
    assert labels(found) == ["cyberattack"] and largest_prompt(server) < 14_000
    assert list(material(server.requests[-1])["choices"]) == ["litigation", "cyberattack"]
    assert len(found.tables["llm_verdicts"]) == 2 + taxonomy.MOST_NEAR_MISSES


def test_a_taxonomy_of_bare_names_may_mix_levels(tools, texts, tmp_path):
    (file := tmp_path / "types.csv").write_text(
        "class,family,type\nLegal,Disputes,Litigation\nNature,Space,Comets\n,,Cyberattack\n"
    )
    found = taxonomy.discover(texts(TEXTS[:3]), tools, **options("taxonomy", taxonomy=file))
    assert labels(found) == ["cyberattack", None, "litigation"]


def test_one_text_with_opposite_answers_has_no_verdict(server, tools, texts):
    given = texts([TEXTS[0]] * 2)
    types = taxonomy._types(None, tools)[:2]
    narrowed = [taxonomy.Narrowing({"text": TEXTS[0], "context": ""}, types, [one.name]) for one in types]
    assert taxonomy._verdicts(given, narrowed, types, 0).is_empty()


def test_iterative_shows_what_it_has_found_and_starts_anew_in_each_loop(server, tools, texts, monkeypatch):
    monkeypatch.setattr(iterative, "CHUNK_TOKENS", 1)
    monkeypatch.setattr(iterative, "LOOP_CHUNKS", 6)
    found = iterative.discover(texts(TEXTS), tools, **options("iterative"))
    assert labels(found) == ["Cyberattacks", "Interest rates", "Litigation"] * 4
    known = [asked["found"] for asked in map(material, server.requests) if "found" in asked]
    assert len(known) == 12 and known.count([]) == 2 and max(map(len, known)) == 3
    assert found.tables["risks"]["category"].to_list() == ["economy", "legal", "technology"]
    assert found.tables["risks"]["times_named"].sum() > 3


def test_embeddings_find_a_duplicate_in_another_category_and_a_wrong_answer_loses_nothing(server, tools, texts):
    risks = [
        Topic("Currency fluctuations", "Exchange rates may move.", "economy"),
        Topic("Foreign exchange risk", "Changes in exchange rates.", "financial"),
        Topic("Recession", "The economy may shrink.", "economy"),
        Topic("Inflation", "Prices may rise.", "economy"),
        Topic("Hard times", "Consumers may spend less.", "economy"),
        Topic("currency  fluctuations!", "", "other"),
    ]

    def script(request):
        shown = {risk["name"]: risk.get("number") for risk in material(request)["risks"]}
        if None in shown.values():
            return says({"verdict": "yes" if {*shown} == {risks[0].name, risks[1].name} else "no"})
        return says({"groups": [[99, shown["Recession"], shown["Hard times"], shown["Recession"]], [0], []]})

    server.script = script
    merged = consolidating.consolidated(risks, texts(TEXTS), tools)
    assert [(risk.name, risk.times) for risk in merged] == [(risks[0].name, 3), ("Recession", 2), ("Inflation", 1)]


def test_consolidating_hundreds_of_risks_keeps_prompts_small(server, tools, texts):
    words = sorted(set(re.findall(r"[a-z]{6,}", " ".join(shipped_taxonomy()["definition"]))))[:200]
    merged = consolidating.consolidated([Topic(word, "", "other") for word in words], texts(TEXTS), tools)
    assert sum(risk.times for risk in merged) == 200
    assert max(len(material(request)["risks"]) for request in server.requests) <= consolidating.PAGE


def test_map_reduce_fits_the_context_and_draws_from_different_samples(server, tools, texts):
    rows = [f"{text} {number} " + "Ünd <so> on. " * 100 for number in range(5) for text in TEXTS]
    given, settings = texts(rows), options("map-reduce", context=4096, topics=5, rounds=6)
    found = map_reduce.discover(given, tools, **settings)
    assert labels(found) == ["Cyberattacks", "Interest rates", "Litigation"] * 20
    assert largest_prompt(server) < 3 * (4096 - map_reduce.SUMMARY_TOKENS)
    asked = list(map(material, server.requests))
    packs = [one["texts"] for one in asked if list(one) == ["texts"]]
    samples = [json.dumps(one["summaries"]) for one in asked if "summaries" in one]
    assert sum(map(len, packs)) == 60 and len(packs) > 4 and len(set(samples)) == len(samples) > 2
    assert [topic["times"] for one in asked for topic in one.get("topics", ())] == [len(samples)] * 3
    assert len(asked) <= map_reduce.estimate(given, tools, **settings).calls < len(asked) + 6


def test_the_command_compares_ways_of_assigning_on_labelled_texts(server, tmp_path):
    rows = [(text, name) for text, (name, *_) in zip(TEXTS, [*RISKS.values()] * 4, strict=True)]
    rows += [("We were hacked, and no lawsuit came.", "cyberattacks"), ("Thieves have our data.", "Cyberattacks")]
    pl.DataFrame([*rows, (NO_RISK, None)], ["text", "labels"], orient="row").write_csv(file := tmp_path / "in.csv")
    outcome = riskassets(
        *("discover", "map-reduce", "--texts", file, "--compare", file, "--assign", "llm", "--nli-model", "none"),
        *("--output", tmp_path / "out", "--warehouse", tmp_path / "w"),
    )
    assert outcome.status == 0 and "3 topics in 15 texts; 2 are in none" in outcome.out, outcome.err

    def table(name):
        return list(csv.DictReader((tmp_path / "out" / name).read_text("utf-8-sig").splitlines()))

    f1 = [(row["way"], row["topic"], float(row["f1"])) for row in table("comparison_by_topic.csv")]
    expected = {"Cyberattacks": 0.909, "Interest rates": 1, "Litigation": 0.889}
    assert f1 == [(way, *pair) for way in ("regex", "llm") for pair in expected.items()]
    assert [(row["micro_f1"], row["cached"]) for row in table("comparison.csv")] == [("0.929", "0"), ("0.929", "45")]
    assert len(table("matches.csv")) == 14


def test_keywords_are_whole_words_and_never_expressions(texts):
    topics = [Topic("", keywords=words) for words in (("rates", "e-mail"), (".*", "(", "a|b"), ("café",), ())]
    given = texts(["The RATE, rated rates.", "A pirate's E mail", "Cafés (a)", "a|b"])
    assert assigning.by_regex(topics, given).tolist() == [[3, 0, 0, 0], [1, 0, 0, 0], [0, 0, 1, 0], [0, 1, 0, 0]]


def test_a_missing_answer_is_neither_an_outlier_nor_a_mistake(server, tools, texts):
    server.script = lambda request: says("Hm.") if material(request)["text"] == TEXTS[1] else knowing(request)
    topics, given = [Topic("Cyberattacks")], texts(TEXTS[:3])
    scores = assigning.by_llm(topics, given, tools, 100)
    assert map_reduce._main_topics(scores, topics, given).rows() == [("1", 1), ("3", None)]
    labelled = comparing.Labelled(given, ["Cyberattacks"], np.array([[True], [True], [False]]))
    by_topic, _ = comparing.compare({"llm": lambda *_: scores}, topics, labelled, tools.llm)
    assert by_topic.select("texts", "f1").rows() == [(2, 1.0)]


@pytest.mark.parametrize(
    "cell", ["Price, fees; App", "app|Price, fees|", "['App', 'Price, fees']", "[ 'App' 'price, fees' ]"]
)
def test_labels_as_people_and_data_frames_write_them(cell, tmp_path):
    pl.DataFrame({"Text": ["a", "b"], "Labels": [cell, "[]"]}).write_csv(file := tmp_path / "labels.csv")
    labelled = comparing.read_labelled(file, shipped_model(), 10, 0)
    assert [name.lower() for name in labelled.names] == ["app", "price, fees"]
    assert dict(zip(labelled.texts.table["text"], labelled.truth.tolist(), strict=True)) == {
        "a": [True] * 2,
        "b": [False] * 2,
    }


def test_entailment_scores_each_topic_on_its_own(tools, texts, tmp_path):
    transformers = pytest.importorskip("transformers")
    transformers.set_seed(0)
    words = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "hackers", "data", "rates"]
    sizes = dict.fromkeys(("hidden_size", "intermediate_size"), 8) | {"num_hidden_layers": 1, "num_attention_heads": 1}
    names = {"contradiction": 0, "neutral": 1, "entailment": 2}
    config = transformers.BertConfig(
        vocab_size=len(words), label2id=names, id2label=dict(enumerate(names)), initializer_range=0.5, **sizes
    )
    transformers.BertForSequenceClassification(config).save_pretrained(folder := tmp_path / "tiny")
    transformers.BertTokenizer(vocab={word: number for number, word in enumerate(words)}).save_pretrained(folder)
    topics, given = [Topic("data"), Topic("rates {}")], texts(TEXTS[:2])
    both = assigning.by_entailment(topics, given, tools, 100, str(folder))
    alone = np.hstack([assigning.by_entailment([topic], given, tools, 100, str(folder)) for topic in topics])
    assert both == pytest.approx(alone, abs=1e-5) and len(np.unique(both)) == 4
    with pytest.raises(UserError, match="cannot be loaded"):
        assigning.entailment_model(str(tmp_path))


@pytest.mark.parametrize(
    ("method", "rows", "changed", "message"),
    [
        (iterative, TEXTS[:2], {}, "Too little data"),
        (map_reduce, TEXTS[:9], {}, "Too little data"),
        (iterative, TEXTS, {"categories": ",".join(map(str, range(40)))}, "at most 30"),
        (map_reduce, TEXTS, {"context": 4096, "topics": 100}, "too small"),
        (iterative, TEXTS, {}, "no usable answers"),
        (map_reduce, TEXTS, {}, "no usable answers"),
        (taxonomy, TEXTS[:2], {}, "no usable answers"),
    ],
)
def test_what_cannot_work_is_one_line(method, rows, changed, message, server, tools, texts):
    server.script = lambda _: says("This paragraph discusses the risk of...")
    with pytest.raises(UserError, match=message):
        method.discover(texts(rows), tools, **options(method.__name__.split(".")[-1].replace("_", "-"), **changed))
