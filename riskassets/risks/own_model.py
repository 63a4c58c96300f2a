"""A user's sentence-transformers model in the place of the shipped one."""

import hashlib
from collections.abc import Iterator, Sequence
from functools import cache, cached_property
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from riskassets.errors import UserError, needing_extra
from riskassets.risks.context import SPANS
from riskassets.risks.model import Embeddings, Model, Reading, in_context

SHIPPED_NAME = "shipped"
PROBE = "Rising rates, a cyberattack or a war could harm our business."
SAME_MODEL = 0.995  # the cosine of the probe's embeddings: another device rounds differently, other weights differ
SPREAD = 4  # the standard deviations that 8 bits cover
CONTEXT = [SPANS.index("caption"), SPANS.index("nearby")]


class OwnModel(Model):
    """It was trained on no risk types. A reading is the sentence's embedding beside its caption's and neighbours'.

    `probe` is what the model made of PROBE when it was calibrated. It tells whether the name still means that model.
    """

    name: str

    def __init__(self, name: str, probe: tuple[int, ...]) -> None:
        self.name, self.probe = name, probe

    @cached_property
    def version(self) -> str:
        return hashlib.sha256(repr((self.name, self.probe)).encode()).hexdigest()[:12]

    @cached_property
    def types(self) -> list[str]:
        return []

    @cached_property
    def is_unchanged(self) -> bool:
        now, then = _embed(self.name, [PROBE])[0].astype(float), np.array(self.probe, float)
        return len(now) == len(then) and bool(now @ then >= SAME_MODEL * np.linalg.norm(now) * np.linalg.norm(then))

    def embed(self, texts: Sequence[str]) -> Embeddings:
        if not self.is_unchanged:
            raise UserError(
                f"{self.name} has changed since it was calibrated; run `riskassets calibrate --embedding-model` again"
            )
        rows = {text: row for row, text in enumerate(dict.fromkeys(texts))}
        if not rows:
            return np.empty((0, len(self.probe)), np.int8)
        return _embed(self.name, list(rows))[[rows[text] for text in texts]]

    def read(
        self, embeddings: Embeddings, spans: NDArray[np.int64], rows: NDArray[np.intp] | None = None
    ) -> Iterator[tuple[NDArray[np.intp], Reading]]:
        for batch, own, context in in_context(embeddings, spans[:, CONTEXT], rows):
            no_logits = np.empty((len(batch), 0), np.float32)
            yield batch, Reading(np.hstack([own, context / 2]), no_logits, no_logits)


@cache
def own_model(name: str, probe: tuple[int, ...]) -> OwnModel:
    return OwnModel(name, probe)


def full_name(name: str) -> str:
    """A folder is named so that it is found from anywhere."""
    return str(Path(name).resolve()) if name != SHIPPED_NAME and Path(name).is_dir() else name


def find_own_model(name: str) -> OwnModel:
    """`name` is a model on the Hugging Face hub, or a folder."""
    name = full_name(name)
    return own_model(name, tuple(_embed(name, [PROBE])[0].tolist()))


def _embed(name: str, texts: list[str]) -> Embeddings:
    vectors = _transformer(name).encode(texts, normalize_embeddings=True, show_progress_bar=False)
    return np.rint(vectors * (127 / SPREAD * vectors.shape[1] ** 0.5)).clip(-127, 127).astype(np.int8)


@cache
def _transformer(name: str) -> Any:
    with needing_extra("encoders"):
        from sentence_transformers import SentenceTransformer
    try:
        return SentenceTransformer(name)  # it takes a GPU when there is one
    except (OSError, ValueError) as error:
        cause = str(error).strip().partition("\n")[0]
        raise UserError(f"The embedding model {name} cannot be loaded: {cause}") from error
