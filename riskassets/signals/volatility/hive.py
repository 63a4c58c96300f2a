"""HIVE's ranker: bidirectional GRUs with attention over words and then sentences, trained on pairs of filings."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np
import torch
from scipy.sparse import csr_array
from torch import Tensor, nn
from torch.nn import functional
from torch.nn.utils.rnn import pad_sequence
from tqdm import trange

from riskassets.devices import DEVICE
from riskassets.signals.volatility.documents import Document, Numbers, Places, Vocabulary, Weights


@dataclass(frozen=True)
class Settings:
    embedding: int = 32
    hidden: int = 16  # in each direction
    words: int = 32  # a longer sentence is read by its start
    sentences: int = 32  # drawn from a filing at each training step; scoring reads them all
    filings: int = 16  # a step compares every pair of so many
    epochs: int = 50
    most_steps: int = 2000
    learning_rate: float = 0.015
    dropout: float = 0.2
    seed: int = 0


class AttendingGru(nn.Module):
    """One level: a padded batch of sequences in; a vector for each, and the attention that made it, out."""

    def __init__(self, inputs: int, hidden: int) -> None:
        super().__init__()
        self.gru = nn.GRU(inputs, hidden, batch_first=True, bidirectional=True)
        self.attention = nn.Sequential(nn.Linear(2 * hidden, hidden), nn.Tanh(), nn.Linear(hidden, 1, bias=False))

    def forward(self, items: Tensor, lengths: Tensor) -> tuple[Tensor, Tensor]:
        states, _ = self.gru(items)  # with its padding: on a processor, packing it takes twice as long
        is_padding = (torch.arange(states.shape[1]) >= lengths[:, None]).to(states.device)
        weights = self.attention(states).squeeze(2).masked_fill(is_padding, -torch.inf).softmax(1)
        return (weights[:, None] @ states).squeeze(1), weights


class Reading(NamedTuple):
    scores: Tensor
    vectors: Tensor
    sentence_attention: Tensor  # a row a document
    word_attention: Tensor  # a row a sentence


class Network(nn.Module):
    def __init__(self, vocabulary: int, settings: Settings) -> None:
        super().__init__()
        self.embedding = nn.Embedding(vocabulary, settings.embedding)
        nn.init.normal_(self.embedding.weight, std=0.1)
        self.dropout = nn.Dropout(settings.dropout)
        self.words = AttendingGru(settings.embedding, settings.hidden)
        self.sentences = AttendingGru(2 * settings.hidden, settings.hidden)
        self.score = nn.Linear(2 * settings.hidden, 1, bias=False)

    def forward(self, documents: Sequence[Places]) -> Reading:
        """A document has a row of words for each sentence, padded with -1."""
        words = torch.from_numpy(np.concatenate(documents))
        embedded = self.embedding(words.clamp(min=0).to(DEVICE))
        sentences, word_attention = self.words(embedded, (words >= 0).sum(1))
        sizes = [len(document) for document in documents]
        padded = pad_sequence(list(self.dropout(sentences).split(sizes)), batch_first=True)
        vectors, sentence_attention = self.sentences(padded, torch.tensor(sizes))
        return Reading(self.score(vectors).squeeze(1), vectors, sentence_attention, word_attention)


def pairwise_loss(scores: Tensor, labels: Tensor) -> Tensor:
    """The siamese loss. Both sides of a pair share one network, so a filing is read once for all its pairs."""
    is_riskier = labels[:, None] > labels
    return (functional.softplus(scores - scores[:, None]) * is_riskier).sum() / is_riskier.sum().clamp(min=1)


class Hive:
    def __init__(self, documents: Sequence[Document], labels: Numbers, settings: Settings | None = None) -> None:
        self._settings = settings or Settings()
        self._vocabulary = Vocabulary(documents)
        self._read: WeakKeyDictionary[Document, tuple[float, Numbers, Weights]] = WeakKeyDictionary()
        torch.manual_seed(self._settings.seed)
        self._network = Network(len(self._vocabulary), self._settings).to(DEVICE)
        self._train(documents, labels)
        # Pairs fix an order and no scale, so the scores are given the labels' mean and spread.
        scores, vectors, _ = zip(*map(self._reading, documents[:: len(documents) // 200 + 1]), strict=True)
        self._slope = labels.std() / max(float(np.std(scores)), 1e-9)
        self._intercept, self._centre = labels.mean() - self._slope * np.mean(scores), np.mean(vectors, 0)

    def scores(self, documents: Sequence[Document]) -> Numbers:
        return self._intercept + self._slope * np.array([self._reading(document)[0] for document in documents])

    def weights(self, document: Document) -> Weights:
        """A sentence's attention; and how much more attention a word's uses get than an even spread would give."""
        return self._reading(document)[2]

    def vectors(self, documents: Sequence[Document]) -> csr_array:
        vectors = np.array([self._reading(document)[1] for document in documents]) - self._centre
        return csr_array(vectors / np.linalg.norm(vectors, axis=1, keepdims=True).clip(1e-9))

    def _train(self, documents: Sequence[Document], labels: Numbers) -> None:
        settings, random = self._settings, np.random.default_rng(self._settings.seed)
        size = min(settings.filings, len(documents))
        steps = min(settings.epochs * len(documents) // size, settings.most_steps)
        optimizer = torch.optim.AdamW(self._network.parameters(), settings.learning_rate, fused=True)
        schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, settings.learning_rate, steps, pct_start=0.1)
        for _ in trange(steps, desc=f"HIVE, on {len(documents):,} filings", unit="step", mininterval=2, leave=False):
            chosen = random.choice(len(documents), size, replace=False)
            drawn = [np.sort(random.permutation(len(documents[n].lengths))[: settings.sentences]) for n in chosen]
            batch = [self._padded(documents[n], rows) for n, rows in zip(chosen, drawn, strict=True)]
            optimizer.zero_grad()
            pairwise_loss(self._network(batch).scores, torch.tensor(labels[chosen], device=DEVICE)).backward()
            nn.utils.clip_grad_norm_(self._network.parameters(), 1)
            optimizer.step()
            schedule.step()
        self._network.eval()

    def _padded(self, document: Document, sentences: Places | slice) -> Places:
        columns, lengths = np.arange(self._settings.words), document.lengths
        places = (lengths.cumsum() - lengths)[sentences, None] + columns
        words = self._vocabulary[document.words.take(places, mode="clip")]
        return np.where(columns < lengths[sentences, None], words, -1)

    @torch.inference_mode()
    def _reading(self, document: Document) -> tuple[float, Numbers, Weights]:
        """Each is read alone, so that no other filing can touch its score."""
        if document not in self._read:
            words = self._padded(document, slice(None))
            (score,), (vector,), (of_sentences,), of_words = (part.cpu().numpy() for part in self._network([words]))
            attention = (of_words * of_sentences[:, None])[words >= 0]
            excess = np.bincount(words[words >= 0], attention - 1 / len(attention), len(self._vocabulary))
            excess[0] = 0  # of the words that it does not know
            weights = Weights(of_sentences, excess[self._vocabulary[document.bag[0]]].astype(np.float32))
            self._read[document] = float(score), vector, weights
        return self._read[document]
