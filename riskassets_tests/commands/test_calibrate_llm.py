"""The whole loop, on made-up filings, with a scripted LLM."""

import csv
import json
import random
import shutil

import pytest

from riskassets.commands.run import launch
from riskassets.errors import UserError
from riskassets.risks import own_model
from riskassets.risks.calibration import load_calibration
from riskassets.risks.model import shipped_model
from riskassets.store.corpus import Corpus
from riskassets.store.warehouse import Warehouse
from riskassets_tests.llm.server import KEY, TOKENS, fails, material, says, serving
from riskassets_tests.running import counts, query, riskassets, ten_k, write_folder

COMPANIES = range(1, 25)
CHINA = ["Tariffs on goods from China", "A trade war with China", "Duties on Chinese imports"]
OTHERS = [
    "A cyberattack",
    "Higher interest rates",
    "The loss of key staff",
    "An earthquake",
    "Lawsuits <b>by</b> rivals",
]
EFFECTS = ["could raise the costs of", "may hurt the margins of", "would harm", "could reduce the sales of"]
PARTS = [
    f"our {place} {shop}" for place in ("Ohio", "Texas", "Utah", "Iowa", "Maine") for shop in ("mill", "shop", "yard")
]
TYPES = "china_tariffs: Tariffs on trade with China\n"


def filing(cik):
    """Even companies speak of China."""
    choose = random.Random(cik).choice
    topics = [CHINA] * (cik % 2 == 0) + [[subject.replace("<", "&lt;")] for subject in OTHERS]
    factors = [[f"{choose(topic)} {choose(EFFECTS)} {choose(PARTS)}." for _ in range(5)] for topic in topics]
    return ten_k(*((caption, " ".join(body)) for caption, *body in factors))


def knowing(request):
    asked = material(request)
    if "sentence" in asked:
        return says({"verdict": "yes" if "Chin" in asked["sentence"] else "no"})
    phrase = "duties on chinese imports" if "sentences" in asked else "tariffs"
    return says({"keywords": [{"phrase": phrase, "names": "risk", "importance": "high"}]})


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    folder = tmp_path_factory.mktemp("llm")
    filings = write_folder(folder / "in", {(cik, 2023): filing(cik) for cik in COMPANIES})
    assert riskassets("run", "--filings", filings, "--warehouse", folder / "w").status == 0
    return folder / "w"


@pytest.fixture
def warehouse(read, tmp_path):
    return shutil.copytree(read, tmp_path / "w")


@pytest.fixture
def server(monkeypatch):
    with serving(knowing) as running:
        settings = {"RISKASSETS_LLM_MODEL": "made-up", "OPENAI_BASE_URL": running.url, "OPENAI_API_KEY": KEY}
        for name, value in (settings | {"RISKASSETS_LLM_RETRIES": "0"}).items():
            monkeypatch.setenv(name, value)
        yield running


@pytest.fixture
def calibrate(warehouse, tmp_path):
    def run(*options, types=None):
        if types:
            (tmp_path / "types.yaml").write_text(types)
            options += ("--taxonomy", tmp_path / "types.yaml")
        return riskassets("calibrate", "--verdicts-per-type", 60, *options, "--warehouse", warehouse)

    return run


def files(warehouse):
    kept = (path for path in warehouse.rglob("*") if path.is_file() and path.name not in (".lock", "llm-cache.sqlite"))
    return {path: path.read_bytes() for path in kept}


def disclosing(warehouse, name="china_tariffs"):
    return [
        cik
        for (cik,) in query(
            warehouse, f"select cik from company_risk_counts where risk_type = '{name}' and disclosed order by 1"
        )
    ]


def test_from_a_definition_to_verified_counts_then_a_correction_and_back(calibrate, server, warehouse, tmp_path):
    before = counts(warehouse)
    outcome = calibrate(types=TYPES)
    calls = len(server.requests)
    assert outcome.status == 0 and "about 66 calls" in outcome.out and calls <= 66
    assert f"Used {calls} calls and {calls * TOKENS:,} tokens" in outcome.out
    assert disclosing(warehouse) == list(COMPANIES[1::2])
    assert [row for row in counts(warehouse) if row[2] != "china_tariffs"] == before
    assert "China" in material(server.requests[1])["sentences"][0]
    assert query(warehouse, "from keyword_lists where risk_type = 'china_tariffs'")[1][1] == "duties on chinese imports"
    verified = "select precision_low, precision, verified_by from thresholds where risk_type = 'china_tariffs'"
    [(low, precision, judge)] = query(warehouse, verified)
    assert 0.5 < low < precision and judge == "LLM made-up"
    assert query(warehouse, "select count(*) - count(distinct text), bool_and(caption <> '') from verdicts") == [
        (0, True)
    ]
    page = (warehouse / "calibration/report.html").read_text()
    assert "data:image/png" in page and "&lt;b&gt;by" in page and "<b>" not in page
    assert not any(KEY.encode() in path.read_bytes() for path in warehouse.rglob("*") if path.is_file())
    learned = counts(warehouse)

    with (tmp_path / "mine.csv").open("w", newline="") as file:
        rows = query(warehouse, "select text, risk_type, 'no' from verdicts where verifies and verdict")
        csv.writer(file).writerows([("text", "risk_type", "verdict"), *rows])
    assert "precision is below 0.7, so its counts are null" in calibrate("--verdicts", tmp_path / "mine.csv").out
    assert query(warehouse, "select count(*) from verdicts where given_by = 'verdicts in mine.csv'") == [(len(rows),)]
    assert disclosing(warehouse) == [] and len(server.requests) == calls

    assert riskassets("calibrate", "--restore", "--warehouse", warehouse).status == 0
    assert counts(warehouse) == learned and query(warehouse, "select distinct given_by from verdicts") == [(judge,)]


def test_a_run_that_fails_leaves_the_warehouse_as_it_was_and_is_not_paid_twice(calibrate, server, warehouse):
    before = files(warehouse)

    def assert_stopped(cause, *options):
        outcome = calibrate(*options, types=TYPES)
        assert outcome.status == 1 and cause in outcome.err and outcome.err.count("\n") == 1
        assert KEY not in outcome.out + outcome.err and files(warehouse) == before

    assert "about 66 calls" in calibrate("--estimate", types=TYPES).out and not server.requests
    server.script = lambda _: says("Roses are red.")
    assert_stopped("gives no usable answers")
    server.script = lambda request: fails(401, KEY) if "sentence" in material(request) else knowing(request)
    assert_stopped("refused the key")
    server.script, server.requests = knowing, []
    assert_stopped("budget", "--budget", 2500)
    assert_stopped("budget", "--budget", 2500)
    assert len({json.dumps(request) for request in server.requests}) == len(server.requests) > 15
    warehouse.joinpath("llm-cache.sqlite").unlink()
    server.script = lambda request: says({"verdict": "no"}) if "sentence" in material(request) else knowing(request)
    assert_stopped("not even in its own definition")
    server.stop()
    warehouse.joinpath("llm-cache.sqlite").unlink()
    assert_stopped("cannot be reached")


def test_replacing_types_are_primary_and_twins_merge_only_when_approved(calibrate, server, warehouse):
    outcome = calibrate("--replace", types=TYPES + "china_duties: Tariffs on trade with China.")
    assert "Merges to approve or refuse: 1" in outcome.out and len(query(warehouse, "from risk_types")) == 2
    proposals = warehouse / "calibration/merges.csv"
    assert proposals.read_text().splitlines()[1] == "china_duties,china_tariffs,1.00,"
    proposals.write_text(proposals.read_text().strip() + "yes")
    assert calibrate("--merges", proposals).status == 0 and proposals.read_text().endswith("yes\n")
    totals = "select risk_type, sum(risk_factors) from company_risk_counts group by all"
    assert query(warehouse, totals) == [("china_tariffs", 12)]
    assert query(warehouse, "select count(*) from risk_factors where primary_type = 'china_tariffs'") == [(12,)]


def test_the_ui_shows_the_tokens_the_curve_and_both_sides_of_the_threshold(server, warehouse, tmp_path):
    (tmp_path / "t.yaml").write_text(TYPES)
    shown = launch(
        "calibrate",
        Warehouse(warehouse),
        None,
        taxonomy={"file": str(tmp_path / "t.yaml")},
        llm_verdicts={"per_type": 60},
    )
    assert shown["keyword_lists"]["llm_tokens"] + shown["llm_verdicts"]["llm_tokens"] == TOKENS * len(server.requests)
    report = shown["calibration_report"]
    assert "data:image/png" in report["china_tariffs: curve"]
    assert {record.data["mention"] for record in report["china_tariffs: near the threshold"].records} == {
        "True",
        "False",
    }


def test_a_verdict_is_read_in_its_filing_if_it_is_there(read):
    corpus = Corpus(Warehouse(read), shipped_model())
    stored = corpus.pool.sentences[[3, 2]]
    judged = corpus.judged(stored.vstack(stored.with_columns(caption=stored["caption"] + " Not this.")))
    assert abs(judged.features[:2] - corpus.pool.features[[3, 2]]).max() < 1e-4
    assert abs(judged.features[2:] - judged.features[:2]).max() > 0.01
    assert judged.sentences["text"].to_list() == stored["text"].to_list() * 2


def test_a_users_encoder_needs_and_gets_its_own_calibration(calibrate, server, warehouse, tmp_path):
    transformers = pytest.importorskip("sentence_transformers")
    from sentence_transformers.sentence_transformer.modules import BoW

    def save_encoder(words):
        transformers.SentenceTransformer(modules=[BoW(words)]).save(str(tmp_path / "encoder"), create_model_card=False)

    words = sorted({word for text in [*CHINA, *OTHERS, *PARTS, "rising rates"] for word in text.lower().split()})
    save_encoder(words)
    own = ("--embedding-model", tmp_path / "encoder")
    assert "needs its own calibration" in riskassets("run", *own, "--warehouse", warehouse).err
    assert "needs its own calibration" in calibrate(*own, "--no-llm").err
    assert calibrate(*own, "--replace", types=TYPES).status == 0
    assert disclosing(warehouse) == list(COMPANIES[1::2])
    assert query(warehouse, "select version from versions where component = 'model'") != [(shipped_model().version,)]
    assert riskassets("run", *own, "--warehouse", warehouse).status == 0

    save_encoder(words[::-1])
    for loaded in (own_model._transformer, own_model.own_model, load_calibration):
        loaded.cache_clear()  # as in a new process
    with pytest.raises(UserError, match="has changed since it was calibrated"):
        Warehouse(warehouse).calibration().model.embed(["War."])
