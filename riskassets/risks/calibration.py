"""A calibration: everything that turns a reading into mentions, as one table with a row for each risk type."""

import hashlib
from functools import cache, cached_property
from pathlib import Path

import numpy as np
import polars as pl
from numpy.typing import NDArray

from riskassets.risks.keywords import SCORE_SCALE, KeywordScores
from riskassets.risks.model import SHIPPED, Model, Reading

CALIBRATION_FILE = "calibration.parquet"


class Calibration:
    """Columns: those of the taxonomy, `keywords`, `head`, the threshold with what verified it, and `model`.

    A head is the weights of the reading's features, then of the keyword score, then of the model's own logit for
    the type (if it was trained on it), then a bias.
    """

    def __init__(self, table: pl.DataFrame) -> None:
        self.table = table

    @cached_property
    def version(self) -> str:
        return hashlib.sha256(self.table.write_ndjson().encode()).hexdigest()[:12]

    @cached_property
    def types(self) -> list[str]:
        return self.table["risk_type"].to_list()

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

    def probabilities(self, reading: Reading, scores: KeywordScores, model: Model) -> NDArray[np.float64]:
        """Of each sentence and type, to three decimals."""
        logits = head_logits(self._heads, reading.features, scores, own_logits(reading.mention, self.types, model))
        return np.round(0.5 + 0.5 * np.tanh(logits / 2), 3)


def own_logits(logits: NDArray[np.float32], types: list[str], model: Model, absent: float = 0) -> NDArray[np.float32]:
    """The model's logits in the order of `types`, with `absent` for a type that it was not trained on."""
    columns = {name: column for column, name in enumerate(model.types)}
    padded = np.pad(logits, ((0, 0), (0, 1)), constant_values=absent)
    return padded[:, [columns.get(name, -1) for name in types]]


def head_logits(heads: np.ndarray, features: np.ndarray, scores: KeywordScores, own: np.ndarray) -> np.ndarray:
    keyword_weight, own_weight, bias = heads[:, -3:].T
    return features @ heads[:, :-3].T + scores * (keyword_weight / SCORE_SCALE) + own * own_weight + bias


@cache
def load_calibration(path: Path) -> Calibration:
    """`path` names a file that never changes."""
    return Calibration(pl.read_parquet(path, glob=False))


def shipped_calibration() -> Calibration:
    return load_calibration(SHIPPED / CALIBRATION_FILE)
