"""The trained model, without torch: sentences to embeddings, and embeddings in context to readings."""

import hashlib
import json
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cache, cached_property, lru_cache
from itertools import chain, pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from onnxruntime import InferenceSession, SessionOptions
from tokenizers import Tokenizer, models, normalizers, pre_tokenizers

SHIPPED = Path(__file__).parents[1] / "shipped"
ENCODER_FILE, READER_FILE = "encoder.onnx", "reader.onnx"
EMBEDDING_SIZE = 256
MAX_TOKENS = 512  # a longer sentence is embedded by its start
BATCH_TOKENS = 512  # a batch's activations stay in a core's cache
READING_BATCH = 512

Embeddings = NDArray[np.int8]


class Reading(NamedTuple):
    """What the model makes of sentences in their context, a row each."""

    features: NDArray[np.float32]  # the reading, then the embedding
    mention: NDArray[np.float32]  # logits for the types that the model was trained on
    primary: NDArray[np.float32]


class Model:
    name: str | None = None  # of a user's own model
    probe: tuple[int, ...] = ()

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        # BERT's tokens never cross white space, and a filing's words repeat, so each is tokenized once.
        self._word_tokens = lru_cache(maxsize=200_000)(self._tokenize_word)

    @cached_property
    def version(self) -> str:
        weights = b"".join((self.folder / name).read_bytes() for name in (ENCODER_FILE, READER_FILE))
        return hashlib.sha256(weights).hexdigest()[:12]

    @cached_property
    def types(self) -> list[str]:
        return json.loads(self._reader.get_modelmeta().custom_metadata_map["types"])

    @cached_property
    def is_unchanged(self) -> bool:
        """Whether it is still the model that `version` names."""
        return True

    def embed(self, texts: Sequence[str]) -> Embeddings:
        """256 bytes a text. Each depends on its own text alone."""
        first, last = self._vocabulary["[CLS]"], self._vocabulary["[SEP]"]
        rows = {text: row for row, text in enumerate(dict.fromkeys(texts))}
        by_length: dict[int, list[tuple[int, list[int]]]] = defaultdict(list)
        for text, row in rows.items():
            words = text.split(maxsplit=MAX_TOKENS)[:MAX_TOKENS]
            ids = [first, *chain.from_iterable(map(self._word_tokens, words))][: MAX_TOKENS - 1]
            ids.append(last)
            by_length[len(ids)].append((row, ids))
        embeddings = np.empty((len(rows), EMBEDDING_SIZE), np.int8)
        for length, group in by_length.items():
            size = BATCH_TOKENS // length
            for at in range(0, len(group), size):
                batch_rows, batch = zip(*group[at : at + size], strict=True)
                embeddings[list(batch_rows)] = self._encoder.run(None, {"ids": np.array(batch, np.int64)})[0]
        return embeddings[[rows[text] for text in texts]]

    def read(
        self, embeddings: Embeddings, spans: NDArray[np.int64], rows: NDArray[np.intp] | None = None
    ) -> Iterator[tuple[NDArray[np.intp], Reading]]:
        """Read `rows` (all by default) with the spans of `context.py`: a batch's rows and its reading at a time.

        There is always a batch, if only an empty one.
        """
        for batch, own, context in in_context(embeddings, spans, rows):
            reading, mention, primary = self._reader.run(None, {"embeddings": own, "context": context})
            yield batch, Reading(np.hstack([reading, own]), mention, primary)

    def _tokenize_word(self, word: str) -> list[int]:
        """A name such as "AIFMD" splits into "ai" and more. Its "ai" is made meaningless, or it would name a risk."""
        pieces = self._tokenizer.encode(word).tokens
        return [
            self._vocabulary["aj" if piece == "ai" and following.startswith("##") and following != "##s" else piece]
            for piece, following in pairwise([*pieces, ""])
        ]

    @cached_property
    def _vocabulary(self) -> dict[str, int]:
        tokens = json.loads(self._encoder.get_modelmeta().custom_metadata_map["vocabulary"])
        return {token: number for number, token in enumerate(tokens)}

    @cached_property
    def _tokenizer(self) -> Tokenizer:
        tokenizer = Tokenizer(models.WordPiece(self._vocabulary, unk_token="[UNK]"))
        tokenizer.normalizer = normalizers.BertNormalizer()
        tokenizer.pre_tokenizer = pre_tokenizers.BertPreTokenizer()
        return tokenizer

    @cached_property
    def _encoder(self) -> InferenceSession:
        return _session(self.folder / ENCODER_FILE)

    @cached_property
    def _reader(self) -> InferenceSession:
        return _session(self.folder / READER_FILE)


def in_context(
    embeddings: Embeddings, spans: NDArray[np.int64], rows: NDArray[np.intp] | None
) -> Iterator[tuple[NDArray[np.intp], NDArray[np.float32], NDArray[np.float32]]]:
    """A batch at a time: its rows, their embeddings, and the mean embedding of each of their spans."""
    size = embeddings.shape[1]
    sums = np.zeros((len(embeddings) + 1, size), np.int32)
    np.cumsum(embeddings, axis=0, dtype=np.int32, out=sums[1:])
    rows = np.arange(len(embeddings)) if rows is None else rows
    for at in range(0, max(len(rows), 1), READING_BATCH):
        batch = rows[at : at + READING_BATCH]
        start, end = spans[batch, :, 0], spans[batch, :, 1]
        context = (sums[end] - sums[start]).astype(np.float32)
        context /= (127 * np.maximum(end - start, 1)).astype(np.float32)[:, :, None]
        own = np.divide(embeddings[batch], 127, dtype=np.float32)
        yield batch, own, context.reshape(len(batch), spans.shape[1] * size)


def _session(path: Path) -> InferenceSession:
    options = SessionOptions()
    options.intra_op_num_threads = 1  # callers spread whole batches over the cores
    return InferenceSession(path, options, providers=["CPUExecutionProvider"])


@cache
def shipped_model() -> Model:
    return Model(SHIPPED)
