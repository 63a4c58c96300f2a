import json
import re
import shutil
import subprocess
import sys
from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from scipy.special import expit

from riskassets.filings.sources import SAMPLE_FOLDER
from riskassets.risks.calibration import load_calibration
from riskassets.risks.context import context_spans, no_context
from riskassets.risks.model import Model
from riskassets.risks.taxonomy import shipped_taxonomy
from riskassets.training import labels
from riskassets.training.labels import ADDED_LABELS, is_dev, is_held_out, of_companies, read_hashed_labels
from riskassets_tests.running import CYBER, RATES, riskassets


def test_added_labels_are_of_known_types_and_no_dev_company():
    added = read_hashed_labels(ADDED_LABELS)
    assert not of_companies(added, is_dev).any()
    assert set(added["types"].explode().drop_nulls()) == set(shipped_taxonomy()["risk_type"])
    assert added["hash"].str.contains("^[0-9a-f]{16}$").all()


def test_every_line_of_the_made_up_factors_is_read_and_has_known_types():
    sentences, types = labels.read_made_up(labels.MADE_UP_FACTORS), set(shipped_taxonomy()["risk_type"])
    assert sentences["text"].null_count() == 0
    assert set(sentences["types"].explode().drop_nulls()) == types
    assert set(sentences["primary_type"].drop_nulls()) <= types | {"none"}
    assert sentences["factor"].n_unique() == labels.MADE_UP_FACTORS.read_text().count("\n\n")


@pytest.fixture
def inputs(tmp_path, monkeypatch):
    """A corpus of one made-up company, and made-up excerpts of trained, held-out and dev companies."""
    folder = shutil.copytree(SAMPLE_FOLDER, tmp_path / "corpus/sample")
    manifest = pl.read_csv(folder / "manifest.csv").head(1)
    manifest.with_columns(cik=next(c for c in range(1, 99) if not is_dev(c) and not is_held_out(c))).write_csv(
        folder / "manifest.csv"
    )
    lines = [
        {"cik": cik, "excerpt": cik, "paragraph": 2 * number + place, "text": text, "types": [name]}
        | {"primary_type": None if place else name}
        for cik in range(1, 9)
        for number, (name, factor) in enumerate([("cyberattack", CYBER), ("interest_rates", RATES)])
        for place, text in enumerate(factor)
    ]
    (tmp_path / "labels.jsonl").write_text("\n".join(map(json.dumps, lines)))
    (tmp_path / "made-up.txt").write_text(f"# Note\n\ncyberattack =cyberattack | {CYBER[0]}\n- | A | B.\n+- | So.\n")
    monkeypatch.setattr(labels, "MADE_UP_FACTORS", tmp_path / "made-up.txt")
    return tmp_path / "corpus", tmp_path / "labels.jsonl"


@pytest.fixture(params=["no teacher", "a teacher"])
def teacher(request, tmp_path):
    """An untrained transformer, small enough for a test."""
    transformers = pytest.importorskip("transformers", reason="needs the train extra")
    from riskassets.training.recipe import GENERAL_ENCODER

    if request.param == "no teacher":
        return ""
    sizes = {"hidden_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2, "intermediate_size": 16}
    transformers.BertModel(transformers.BertConfig(**sizes)).save_pretrained(tmp_path / "teacher")
    transformers.AutoTokenizer.from_pretrained(GENERAL_ENCODER).save_pretrained(tmp_path / "teacher")
    return str(tmp_path / "teacher")


def test_one_command_trains_a_model_that_runs_the_same_without_torch(inputs, teacher, tmp_path, monkeypatch):
    from riskassets.training import recipe as settings
    from riskassets.training.fitting import predict

    monkeypatch.setattr(settings, "GARBLED_COPIES", 1)
    monkeypatch.setattr(settings, "STUDENT", replace(settings.STUDENT, epochs=2, batch=64))
    options = ("--corpus", inputs[0], "--labels", inputs[1], "--output", tmp_path / "out", "--work", tmp_path / "work")
    assert riskassets("retrain", *options, "--teacher", teacher).status == 0
    recipe, model = settings.Recipe(*inputs, tmp_path / "work", teacher), Model(tmp_path / "out")
    assert not of_companies(recipe.labelled, is_dev).any()
    made_up = recipe.examples.tail(3)
    assert made_up["paragraph_no", "role", "text", "types"].rows()[1:] == [
        (2, "body", "A | B.", []),
        (2, "body", "So.", []),
    ]
    assert recipe.examples.filter(factor=made_up["factor"][0]).equals(made_up)

    sentences, student = recipe.unlabelled.head(30), recipe.student()
    lessons, embeddings = recipe.lessons(sentences), model.embed(sentences["text"].to_list())
    [(_, reading)] = model.read(embeddings, context_spans(sentences))
    trained = predict(student, lessons)[0].cpu().numpy()
    assert np.abs(expit(reading.mention) - trained).sum(1).mean() < 0.05
    calibration = load_calibration(tmp_path / "out/calibration.parquet")
    assert calibration.types == model.types and set(calibration.table["model"]) == {model.version}
    # A few steps on a few sentences are enough to learn which of the 80 types occur at all.
    [(_, reading)] = model.read(model.embed([CYBER[0]]), no_context(1))
    assert model.types[reading.mention.argmax()] in ("cyberattack", "interest_rates")


def test_garbling_alters_words_and_keeps_each_sentence_between_its_marks():
    torch = pytest.importorskip("torch", reason="needs the train extra")
    from riskassets.devices import DEVICE
    from riskassets.training.garbling import Garbler
    from riskassets.training.lessons import Tokens

    torch.manual_seed(0)
    vocabulary = ["[PAD]", "[CLS]", "[SEP]", ",", *["word"] * 3000]
    lengths = torch.randint(2, 40, (500,), device=DEVICE)
    tokens = Tokens(torch.randint(3, len(vocabulary), (int(lengths.sum()),), device=DEVICE).int(), lengths)
    tokens.ids[tokens.starts], tokens.ids[tokens.starts + lengths - 1] = 1, 2
    garbled = Garbler(vocabulary, torch.randn(len(vocabulary), 8))(tokens)
    before, after = ([row.tolist() for row in t.ids.split(t.lengths.tolist())] for t in (tokens, garbled))
    assert all(row[0] == 1 and row[-1] == 2 and min(row[1:-1], default=3) > 2 for row in after)
    assert 0.2 < np.mean([old != new for old, new in zip(before, after, strict=True)]) < 0.95


def test_blurring_drops_words_adds_initials_and_keeps_each_sentence_between_its_marks():
    torch = pytest.importorskip("torch", reason="needs the train extra")
    from riskassets.devices import DEVICE
    from riskassets.training.garbling import Blurrer
    from riskassets.training.lessons import Tokens

    torch.manual_seed(0)
    vocabulary = ["[PAD]", "[CLS]", "[SEP]", "word", "ai", "##g"]
    tokens = Tokens(torch.tensor([1, *[3] * 20, 2] * 500, device=DEVICE).int(), torch.full((500,), 22, device=DEVICE))
    blurred = Blurrer(vocabulary)(tokens)
    texts = [" ".join(vocabulary[n] for n in row.tolist()) for row in blurred.ids.split(blurred.lengths.tolist())]
    assert all(re.fullmatch(r"\[CLS]( word| ai ##g)* \[SEP]", text) for text in texts)
    assert 8500 < " ".join(texts).count("word") < 9100 and any("ai" in text for text in texts)


def test_muon_moves_a_matrix_about_as_far_along_a_weak_direction_as_along_a_strong_one():
    torch = pytest.importorskip("torch", reason="needs the train extra")
    from riskassets.training.muon import Muon

    matrix = torch.zeros(3, 2, requires_grad=True)
    matrix.grad = torch.tensor([[50.0, 0], [0, -1], [0, 0]])
    Muon([matrix], rate=1, decay=0).step()
    assert 0.5 < -matrix[0, 0] / matrix[1, 1] < 2 and matrix[0, 0] < 0 and matrix.count_nonzero() == 2


def test_without_the_extra_it_names_the_install_command(inputs):
    script = "import sys; sys.modules['torch'] = None; from riskassets.cli import main; main()"
    options = ("retrain", "--corpus", inputs[0], "--labels", inputs[1])
    outcome = subprocess.run([sys.executable, "-c", script, *options], capture_output=True, text=True)
    assert outcome.returncode == 1 and 'pip install "riskassets[train]"' in outcome.stderr
