"""The risk types of texts that are read alone, as `riskassets classify` reads them."""

from collections.abc import Sequence
from typing import TypedDict

import numpy as np

from riskassets.risks.calibration import Calibration
from riskassets.risks.context import no_context
from riskassets.risks.keywords import keyword_scores, list_embeddings
from riskassets.risks.mentions import primary_types

# Without context, a heading's one risk is often split between like types, and none reaches its threshold.
# This is the lowest floor that costs no F1 on held-out companies.
BEST_GUESS_FLOOR = 0.25


class Classified(TypedDict):
    text: str
    risk_types: list[str]  # likeliest first
    primary_type: str | None
    probabilities: list[float]  # of `risk_types`


class Classifier:
    def __init__(self, calibration: Calibration) -> None:
        self.calibration, self.model = calibration, calibration.model
        self.lists = list_embeddings(calibration.keyword_lists, self.model)

    def __call__(self, texts: Sequence[str]) -> list[Classified]:
        embeddings = self.model.embed(texts)
        answers = [Classified(text=text, risk_types=[], primary_type=None, probabilities=[]) for text in texts]
        has_words = np.flatnonzero([any(map(str.isalpha, text)) for text in texts])
        for rows, reading in self.model.read(embeddings, no_context(len(texts)), has_words):
            scores = keyword_scores(embeddings[rows], self.lists)
            probabilities = self.calibration.probabilities((texts[row] for row in rows), reading, scores)
            mentioned = probabilities >= self.calibration.thresholds
            if self.calibration.model_files_factors:
                mentioned |= self._best_guesses(probabilities, mentioned)
            primary = primary_types(reading.primary, probabilities * mentioned, self.calibration)
            for row, name in zip(rows.tolist(), primary, strict=True):
                answers[row]["primary_type"] = name
            places, columns = np.nonzero(mentioned)
            found = zip(rows[places].tolist(), columns.tolist(), probabilities[mentioned].tolist(), strict=True)
            for row, column, probability in sorted(found, key=lambda mention: -mention[2]):
                answers[row]["risk_types"].append(self.calibration.types[column])
                answers[row]["probabilities"].append(probability)
        return answers

    def _best_guesses(self, probabilities: np.ndarray, mentioned: np.ndarray) -> np.ndarray:
        """The likeliest type of each text that has none. A user's added type is held to its verified threshold."""
        competes = self.calibration.competes
        candidates = probabilities * competes * ~mentioned[:, competes].any(1, keepdims=True)
        return candidates >= candidates.max(1, keepdims=True).clip(BEST_GUESS_FLOOR)
