import numpy as np
import polars as pl
from hypothesis import given
from hypothesis import strategies as st

from riskassets.api import classify
from riskassets.risks.calibration import Calibration, shipped_calibration
from riskassets.risks.classifier import Classifier
from riskassets.risks.context import SPANS, context_spans
from riskassets.risks.mentions import number_passages, primary_types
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


def test_a_factor_is_filed_under_what_it_mostly_mentions_unless_the_model_is_sure_and_never_under_what_it_does_not():
    calibration = shipped_calibration()
    logits, strengths = np.zeros((2, 3, len(calibration.types)), np.float32)
    tax, war, labor = map(calibration.types.index, ("tax", "war", "labor"))
    strengths[:2, tax], strengths[:2, war] = 5, 1
    logits[:, war], logits[:, labor] = (1, 8, 8), 20
    assert primary_types(logits, strengths, calibration) == ["tax", "war", None]


def test_initials_that_begin_with_ai_are_not_artificial_intelligence():
    frames = ["{} has guaranteed our notes.", "We depend on {} for many services.", "{} may sell its shares of us."]
    named = classify([frame.format(name) for frame in frames for name in ("AIG", "AIZ", "AIU", "AIFMD", "AIMCO")])
    assert "artificial_intelligence" not in named["risk_types"].explode()
    assert classify(["Our use of AI may produce flawed results."])["primary_type"][0] == "artificial_intelligence"


def test_a_text_alone_gets_its_likeliest_type_if_none_reaches_a_threshold_but_never_an_added_type():
    strict = shipped_calibration().table.with_columns(threshold=2.0, competes=pl.col("risk_type") != "interest_rates")
    texts = [CYBER[0], "Storms or strikes could close our ports.", "See Note 12 for more information.", RATES[0]]
    answers = [answer["risk_types"] for answer in Classifier(Calibration(strict))(texts)]
    assert answers[0] == ["cyberattack"] and len(answers[1]) == 1 and answers[2:] == [[], []]
