import json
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
from riskassets.training.labels import ADDED_LABELS, is_dev, is_held_out, of_companies, read_hashed_labels
from riskassets_tests.running import CYBER, RATES, riskassets


def test_added_labels_are_of_known_types_and_no_dev_company():
    added = read_hashed_labels(ADDED_LABELS)
    assert not of_companies(added, is_dev).any()
    assert set(added["types"].explode().drop_nulls()) == set(shipped_taxonomy()["risk_type"])
    assert added["hash"].str.contains("^[0-9a-f]{16}$").all()


@pytest.fixture
def inputs(tmp_path):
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


def test_without_the_extra_it_names_the_install_command(inputs):
    script = "import sys; sys.modules['torch'] = None; from riskassets.cli import main; main()"
    options = ("retrain", "--corpus", inputs[0], "--labels", inputs[1])
    outcome = subprocess.run([sys.executable, "-c", script, *options], capture_output=True, text=True)
    assert outcome.returncode == 1 and 'pip install "riskassets[train]"' in outcome.stderr
