import numpy as np
import polars as pl
from hypothesis import given
from hypothesis import strategies as st

from riskassets.api import classify
from riskassets.risks.calibration import shipped_calibration
from riskassets.risks.context import SPANS, context_spans
from riskassets.risks.mentions import number_passages
from riskassets.risks.model import shipped_model
from riskassets.risks.taxonomy import shipped_taxonomy
from riskassets_tests.running import CYBER, RATES, TARIFFS

WORDS = " ".join([*CYBER, *RATES, *TARIFFS]).split()
texts = st.lists(st.one_of(st.lists(st.sampled_from(WORDS), max_size=12).map(" ".join), st.text()), max_size=40)


@given(texts)
def test_a_text_gets_the_same_result_in_any_batch(batch):
    model = shipped_model()
    assert all(np.array_equal(model.embed([text])[0], row) for text, row in zip(batch, model.embed(batch), strict=True))
    assert classify(batch).to_dicts() == [classify([text]).to_dicts()[0] for text in batch]


def test_the_shipped_calibration_is_of_the_shipped_model_and_taxonomy():
    table, model = shipped_calibration().table, shipped_model()
    assert set(table["model"]) == {model.version}
    assert (
        table.select(shipped_taxonomy().columns).equals(shipped_taxonomy())
        and table["risk_type"].to_list() == model.types
    )
    assert sum(path.stat().st_size for path in model.folder.iterdir()) < 25_000_000


def test_context_stays_in_its_factor_and_a_bullet_has_its_lead_in():
    rows = [
        (0, 1, "caption", "A."),
        (0, 2, "body", "B:"),
        (0, 3, "body", "c;"),
        (0, 4, "body", "d."),
        (1, 5, "caption", "E."),
    ]
    spans = context_spans(pl.DataFrame(rows, ["factor", "paragraph_no", "role", "text"], orient="row"))

    def seen(row):
        return {name: list(range(start, end)) for name, (start, end) in zip(SPANS, spans[row], strict=True)}

    assert seen(3) == {
        "caption": [0],
        "previous": [2],
        "next": [],
        "lead_in": [1],
        "paragraph": [3],
        "nearby": [0, 1, 2, 3],
    }
    assert seen(4) == {"caption": [4], "previous": [], "next": [], "lead_in": [], "paragraph": [4], "nearby": [4]}


def test_a_passage_bridges_consequences_and_ends_at_another_threat_or_factor():
    sentences = [(1, "war"), (1, None), (1, "war"), (1, "tax"), (1, "war"), (2, "war")]
    named = [(factor, name) for factor, name in sentences if name]
    rows = [("f", factor, name, before, before + 1) for before, (factor, name) in enumerate(named)]
    columns = ["filing_id", "factor_no", "risk_type", "threats_before", "threats_through"]
    assert number_passages(pl.DataFrame(rows, columns, orient="row"))["passage_no"].to_list() == [1, 1, 1, 2, 3]
