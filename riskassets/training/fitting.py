"""One training loop, for the teacher and the student."""

from dataclasses import dataclass
from itertools import chain, count, islice

import torch
from torch import Tensor, nn
from torch.nn import functional
from tqdm import tqdm

from riskassets.devices import DEVICE, fast_arithmetic
from riskassets.training.lessons import Lessons
from riskassets.training.muon import Muon
from riskassets.training.networks import RiskNetwork

WARM_UP = 0.05
DECAY = 0.03
GENERAL_WEIGHT = 2.0
READING_BATCH = 1024 if DEVICE.type == "cuda" else 64


@dataclass(frozen=True)
class Schedule:
    epochs: float
    batch: int
    encoder_rate: float
    reader_rate: float
    alone: float = 0.0  # the share of the loss for reading each sentence alone, as `classify` does
    muon: bool = False  # for the encoder's matrices, where they are not pretrained


def fit(network: RiskNetwork, lessons: Lessons, schedule: Schedule) -> None:
    steps = int(schedule.epochs * (len(lessons) // schedule.batch + 1))
    epochs = (lessons.batches(schedule.batch, shuffle=True) for _ in count())
    optimizers = _optimizers(network, schedule)
    rates = [
        torch.optim.lr_scheduler.LambdaLR(optimizer, lambda step: min((step + 1) / (WARM_UP * steps), 1 - step / steps))
        for optimizer in optimizers
    ]
    network.train()
    for batch in tqdm(islice(chain.from_iterable(epochs), steps), total=steps, unit="step", mininterval=10):
        with fast_arithmetic():
            loss = _loss(network, batch, schedule.alone)
        network.zero_grad()
        loss.backward()
        torch.nn.utils.clip_grad_norm_(network.parameters(), 5.0, foreach=True)
        for optimizer, rate in zip(optimizers, rates, strict=True):
            optimizer.step()
            rate.step()


def _optimizers(network: RiskNetwork, schedule: Schedule) -> list[torch.optim.Optimizer]:
    matrices = [part.weight for part in network.encoder.modules() if schedule.muon and isinstance(part, nn.Linear)]
    others = [p for p in network.encoder.parameters() if p.requires_grad and p not in set(matrices)]
    groups = [
        {"params": others, "lr": schedule.encoder_rate},
        {"params": network.reader.parameters(), "lr": schedule.reader_rate},
    ]
    adam = torch.optim.AdamW(groups, betas=(0.9, 0.98), weight_decay=DECAY, fused=True)
    return [adam, Muon(matrices, schedule.encoder_rate, DECAY)] if matrices else [adam]


def _loss(network: RiskNetwork, batch: Lessons, alone: float) -> Tensor:
    embeddings = network.encoder(batch)

    def reading_loss(spans: Tensor) -> Tensor:
        mentions, primary = network.read(embeddings, spans)
        wrong = functional.binary_cross_entropy_with_logits(mentions, batch.mentions, reduction="none")
        # A missing primary type becomes a row of zeros, which costs nothing.
        return wrong.sum(1) + functional.cross_entropy(primary, batch.primary.nan_to_num(), reduction="none")

    loss = (1 - alone) * reading_loss(batch.spans)
    if alone:
        loss = loss + alone * reading_loss(torch.zeros_like(batch.spans))
    if size := batch.general.shape[1]:
        loss = loss + GENERAL_WEIGHT * (1 - functional.cosine_similarity(embeddings[:, -size:], batch.general))
    return loss.mean()


@torch.no_grad()
def predict(network: RiskNetwork, lessons: Lessons) -> tuple[Tensor, Tensor]:
    """Mention and primary-type probabilities of every sentence."""
    network.eval()
    with fast_arithmetic():
        logits = [network.read(network.encoder(batch), batch.spans) for batch in lessons.batches(READING_BATCH)]
    mentions, primary = map(torch.cat, zip(*logits, strict=True))
    return mentions.sigmoid(), primary.softmax(1)
