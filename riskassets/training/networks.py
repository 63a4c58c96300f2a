"""The reader that adds context to sentence embeddings, in the teacher and in the student."""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from riskassets.risks.context import SPANS

READING_SIZE = 384


class ContextReader(nn.Module):
    """A sentence's embedding and those around it in; its logits as a mention and as a primary type out."""

    def __init__(self, size: int, types: int) -> None:
        super().__init__()
        self.own = nn.Linear(size, READING_SIZE)
        self.around = nn.Linear(size * len(SPANS), READING_SIZE, bias=False)
        self.gate = nn.Linear(2 * READING_SIZE, READING_SIZE)
        self.mix = nn.Linear(2 * READING_SIZE, READING_SIZE)
        self.widen = nn.Linear(READING_SIZE, 2 * READING_SIZE)
        self.narrow = nn.Linear(2 * READING_SIZE, READING_SIZE)
        self.dropout = nn.Dropout(0.1)
        self.mention = nn.Linear(READING_SIZE, types)
        self.primary = nn.Linear(READING_SIZE, types)
        nn.init.constant_(self.mention.bias, -4.0)

    def forward(self, embeddings: Tensor, context: Tensor) -> tuple[Tensor, Tensor]:
        own, around = self.own(embeddings), self.around(context)
        both = self.dropout(torch.cat([own, around], 1))
        # The gate lets a sentence that names no threat refuse the type of its caption.
        reading = own + self.gate(both).sigmoid() * around + functional.gelu(self.mix(both))
        reading = reading + self.narrow(self.dropout(functional.gelu(self.widen(reading))))
        return self.mention(reading).float(), self.primary(reading).float()


class RiskNetwork(nn.Module):
    """An encoder, which turns lessons into an embedding for each sentence, with its reader."""

    def __init__(self, encoder: nn.Module, size: int, types: int) -> None:
        super().__init__()
        self.encoder: Any = encoder
        self.reader = ContextReader(size, types)

    def read(self, embeddings: Tensor, spans: Tensor) -> tuple[Tensor, Tensor]:
        """`spans` count from each sentence's own row."""
        rows = torch.arange(len(spans), device=spans.device)
        places, (start, end) = rows - rows[:, None, None], spans.unsqueeze(3).unbind(2)
        context = ((places >= start) & (places < end)).float() @ embeddings / (end - start).clamp(min=1)
        return self.reader(embeddings, context.flatten(1))
