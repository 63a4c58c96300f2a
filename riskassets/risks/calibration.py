"""A calibration: everything that turns a reading into mentions, as one table with a row for each risk type."""

import hashlib
from collections.abc import Iterable
from functools import cache, cached_property
from pathlib import Path

import numpy as np
import polars as pl
from numpy.typing import NDArray

from riskassets.errors import UserError
from riskassets.risks.keywords import SCORE_SCALE, KeywordScores
from riskassets.risks.model import SHIPPED, Model, Reading, shipped_model
from riskassets.risks.own_model import SHIPPED_NAME, full_name, own_model

CALIBRATION_FILE = "calibration.parquet"
MIN_PRECISION = 0.7
CURVE = pl.List(pl.Struct(dict.fromkeys(("threshold", "precision", "recall"), pl.Float64)))
Z = 1.96  # for 95% intervals


def _wilson(name: str, trials: pl.Expr) -> dict[str, pl.Expr]:
    share, trials = pl.col(name), trials.clip(1)
    centre, reach = share + Z**2 / (2 * trials), Z * (share * (1 - share) / trials + (Z / (2 * trials)) ** 2).sqrt()
    ends = {f"{name}_low": centre - reach, f"{name}_high": centre + reach}
    return {column: (end / (1 + Z**2 / trials)).clip(0, 1).round(3) for column, end in ends.items()}


# What a row need not state, if it is of the shipped model and was verified on whole excerpts.
_DEFAULTS = {
    **_wilson("precision", (pl.col("recall") * pl.col("yes_verdicts") / pl.col("precision")).fill_nan(1)),
    **_wilson("recall", pl.col("yes_verdicts")),
    "curve": pl.lit(None, CURVE),
    "sample": pl.lit("every sentence of random excerpts"),
    "word_weights": pl.lit(None, pl.List(pl.Float32)),
    "competes": pl.lit(True),
    "learned_from": pl.lit(None, pl.String),
    "embedding_model": pl.lit(None, pl.String),
    "probe": pl.lit(None, pl.List(pl.Int8)),
}


class Calibration:
    """Columns: those of the taxonomy, `keywords`, `head`, the threshold with what verified it, and `model`.

    A head is the weights of the reading's features, then of the keyword score, then of the model's own logit for
    the type (if it was trained on it), then a bias. A type that `competes` may be a risk factor's primary type.
    A user's type also has `word_weights`, and `learned_from`: the hash of all that it was learned from.
    """

    def __init__(self, table: pl.DataFrame) -> None:
        self.table = table.with_columns(**{name: value for name, value in _DEFAULTS.items() if name not in table})

    @cached_property
    def version(self) -> str:
        return hashlib.sha256(self.table.write_ndjson().encode()).hexdigest()[:12]

    @cached_property
    def types(self) -> list[str]:
        return self.table["risk_type"].to_list()

    @cached_property
    def model(self) -> Model:
        """The only one whose embeddings may meet these heads."""
        name, probe = self.table.select("embedding_model", "probe").row(0)
        return own_model(name, tuple(probe)) if name else shipped_model()

    def require_model(self, name: str) -> None:
        if full_name(name) != (self.model.name or SHIPPED_NAME):
            raise UserError(
                f"{name} needs its own calibration, from an LLM or from --verdicts: "
                f"first run `riskassets calibrate --embedding-model {name}`"
            )

    @cached_property
    def competes(self) -> NDArray[np.bool_]:
        return self.table["competes"].to_numpy()

    @cached_property
    def model_files_factors(self) -> bool:
        """Whether the model was trained on every type that competes, and so can choose among them."""
        return bool(self._heads[self.competes, -2].all())

    @property
    def keyword_lists(self) -> pl.DataFrame:
        return self.table.select("risk_type", "keywords").explode("keywords").unnest("keywords")

    @cached_property
    def thresholds(self) -> NDArray[np.float64]:
        """A type that is not usable is never reached."""
        return self.table.select(pl.when("usable").then("threshold").otherwise(np.inf)).to_series().to_numpy()

    @cached_property
    def _heads(self) -> NDArray[np.float64]:
        return np.array(self.table["head"].to_list())

    @cached_property
    def _word_weights(self) -> tuple[np.ndarray, np.ndarray]:
        """The types that have them, and a column of weights for each."""
        weights = self.table["word_weights"]
        return np.flatnonzero(weights.is_not_null()), np.array(weights.drop_nulls().to_list()).T.copy()

    def probabilities(self, texts: Iterable[str], reading: Reading, scores: KeywordScores) -> NDArray[np.float64]:
        """Of each sentence and type, to three decimals."""
        own = own_logits(reading.mention, self.types, self.model)
        logits = head_logits(self._heads, reading.features, scores, own)
        columns, weights = self._word_weights
        if len(columns):
            from riskassets.risks.words import word_features  # scipy is slow to load

            logits[:, columns] += word_features(texts) @ weights
        return rounded_probabilities(logits)


def rounded_probabilities(logits: NDArray[np.float64]) -> NDArray[np.float64]:
    """To three decimals, the same when a threshold is verified and when it is applied."""
    return np.round(0.5 + 0.5 * np.tanh(logits / 2), 3)


def own_logits(logits: NDArray[np.float32], types: list[str], model: Model) -> NDArray[np.float32]:
    """The model's logits in the order of `types`, with 0 for a type that it was not trained on."""
    columns = {name: column for column, name in enumerate(model.types)}
    padded = np.pad(logits, ((0, 0), (0, 1)))
    return padded[:, [columns.get(name, -1) for name in types]]


def head_logits(heads: np.ndarray, features: np.ndarray, scores: KeywordScores, own: np.ndarray) -> np.ndarray:
    keyword_weight, own_weight, bias = heads[:, -3:].T
    return features @ heads[:, :-3].T + scores * (keyword_weight / SCORE_SCALE) + own * own_weight + bias


def precision_recall_curve(probabilities: np.ndarray, answers: np.ndarray, weights: np.ndarray) -> list[dict]:
    thresholds = np.arange(1, 50) / 50
    called = probabilities >= thresholds[:, None]
    hits, sizes, mentions = called @ (weights * answers), called @ weights, max(weights @ answers, 1e-9)
    return [
        {"threshold": threshold, "precision": round(hit / size, 3), "recall": round(hit / mentions, 3)}
        for threshold, hit, size in zip(thresholds.tolist(), hits.tolist(), sizes.tolist(), strict=True)
        if size
    ]


@cache
def load_calibration(path: Path) -> Calibration:
    """`path` names a file that never changes."""
    return Calibration(pl.read_parquet(path, glob=False))


def shipped_calibration() -> Calibration:
    return load_calibration(SHIPPED / CALIBRATION_FILE)
