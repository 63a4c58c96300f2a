"""One training loop, for the teacher and the student."""

import logging
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl
import torch
from tokenizers import Tokenizer
from torch import Tensor
from torch.nn import functional

from riskassets.risks.context import context_spans
from riskassets.training.networks import GENERAL_SIZE, RiskNetwork, fast_arithmetic

MAX_TOKENS = 160
log = logging.getLogger(__name__)


@dataclass
class Lessons:
    """Sentences in their risk factors, with what a network should say of them. NaN marks a missing target."""

    tokens: list[Tensor]
    spans: Tensor
    factors: list[range]
    mentions: Tensor  # (sentences, types)
    primary: Tensor  # (sentences, types)
    general: Tensor  # (sentences, GENERAL_SIZE)

    @classmethod
    def of(cls, sentences: pl.DataFrame, types: Sequence[str], tokenizer: Tokenizer) -> "Lessons":
        tokenizer.no_padding()
        tokenizer.enable_truncation(MAX_TOKENS)
        tokens = [
            torch.tensor(encoding.ids, dtype=torch.int16)
            for part in sentences.iter_slices(10_000)
            for encoding in tokenizer.encode_batch_fast(part["text"].to_list())
        ]
        ends = sentences["factor"].rle().struct.field("len").cum_sum().to_list()

        def targets(is_type: list[pl.Expr]) -> Tensor:
            columns = (column.cast(pl.Float32).alias(name) for column, name in zip(is_type, types, strict=True))
            return torch.tensor(sentences.select(columns).to_numpy(order="c"))

        return cls(
            tokens=tokens,
            spans=torch.tensor(context_spans(sentences)),
            factors=[range(start, end) for start, end in zip([0, *ends], ends, strict=False)],
            mentions=targets([pl.col("types").list.contains(name) for name in types]),
            primary=targets([pl.col("primary_type") == name for name in types]),
            general=torch.full((len(sentences), GENERAL_SIZE), torch.nan),
        )

    def batches(self, factors: Sequence[range], size: int) -> Iterator[tuple[Tensor, Tensor]]:
        """Whole factors, about `size` sentences at a time: their rows, and their spans within the batch."""
        rows: list[int] = []
        for number, factor in enumerate(factors, 1):
            rows.extend(factor)
            if len(rows) >= size or number == len(factors):
                chosen, rows = torch.tensor(rows), []
                shift = torch.arange(len(chosen)) - chosen
                yield chosen, (self.spans[chosen] + shift[:, None, None]).clamp(0, len(chosen))


@dataclass(frozen=True)
class Schedule:
    epochs: float
    batch: int
    encoder_rate: float
    reader_rate: float
    word_dropout: float = 0.0


def fit(network: RiskNetwork, lessons: Lessons, schedule: Schedule) -> None:
    torch.manual_seed(0)
    random, factors = np.random.default_rng(0), lessons.factors
    order = np.concatenate([random.permutation(len(factors)) for _ in range(int(np.ceil(schedule.epochs)))])
    batches = list(lessons.batches([factors[i] for i in order[: int(schedule.epochs * len(factors))]], schedule.batch))
    optimizer = torch.optim.AdamW(
        [
            {"params": [p for p in network.encoder.parameters() if p.requires_grad], "lr": schedule.encoder_rate},
            {"params": network.reader.parameters(), "lr": schedule.reader_rate},
        ],
        betas=(0.9, 0.98),
        weight_decay=0.02,
        fused=True,
    )
    steps = len(batches)
    rates = torch.optim.lr_scheduler.LambdaLR(
        optimizer, lambda step: min((step + 1) / (0.05 * steps), 1 - step / steps)
    )
    network.train()
    started, losses = time.monotonic(), []
    for step, (rows, spans) in enumerate(batches, 1):
        tokens = [lessons.tokens[row] for row in rows.tolist()]
        if schedule.word_dropout:
            tokens = _drop_words(tokens, schedule.word_dropout)
        with fast_arithmetic():
            loss = _loss(network, lessons, rows, spans, network.encoder(tokens))
        optimizer.zero_grad()
        loss.backward()
        torch.nn.utils.clip_grad_norm_(network.parameters(), 5.0, foreach=True)
        optimizer.step()
        rates.step()
        losses.append(loss.item())
        if step % 50 == 0:
            log.info("step %d of %d, loss %.3f, %.0f s", step, steps, np.mean(losses[-50:]), time.monotonic() - started)


def _drop_words(tokens: list[Tensor], rate: float) -> list[Tensor]:
    unknown = 100  # [UNK] in BERT's vocabulary
    ids = torch.cat(tokens)
    return list(ids.masked_fill(torch.rand(len(ids)) < rate, unknown).split([len(row) for row in tokens]))


def _loss(network: RiskNetwork, lessons: Lessons, rows: Tensor, spans: Tensor, embeddings: Tensor) -> Tensor:
    def total(per_row: Tensor, targets: Tensor) -> Tensor:
        return (per_row * ~targets[:, 0].isnan()).sum() / len(rows)

    mentions, primary, general = lessons.mentions[rows], lessons.primary[rows], lessons.general[rows]
    likeness = functional.cosine_similarity(embeddings[:, -GENERAL_SIZE:], general.nan_to_num())
    loss = 2.0 * total(1 - likeness, general)
    # Each sentence is also read alone, as `classify` has no context.
    for share, context in ((0.75, spans), (0.25, torch.zeros_like(spans))):
        mention_logits, primary_logits = network.read(embeddings, context)
        wrong = functional.binary_cross_entropy_with_logits(mention_logits, mentions.nan_to_num(), reduction="none")
        misfiled = functional.cross_entropy(primary_logits, primary.nan_to_num(), reduction="none")
        loss = loss + share * (total(wrong.sum(1), mentions) + total(misfiled, primary))
    return loss


@torch.no_grad()
def embed(network: RiskNetwork, lessons: Lessons) -> Tensor:
    network.eval()
    with fast_arithmetic():
        return torch.cat([network.encoder(lessons.tokens[at : at + 96]) for at in range(0, len(lessons.tokens), 96)])


@torch.no_grad()
def predict(network: RiskNetwork, lessons: Lessons) -> tuple[Tensor, Tensor]:
    """Mention and primary-type probabilities of every sentence."""
    network.eval()
    mentions, primary = torch.empty_like(lessons.mentions), torch.empty_like(lessons.primary)
    with fast_arithmetic():
        for rows, spans in lessons.batches(lessons.factors, 96):
            logits = network.read(network.encoder([lessons.tokens[row] for row in rows.tolist()]), spans)
            mentions[rows], primary[rows] = logits[0].sigmoid(), logits[1].softmax(1)
    return mentions, primary
