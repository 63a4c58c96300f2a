"""The reader that adds context to sentence embeddings, in the teacher and in the student."""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from riskassets.risks.context import SPANS

GENERAL_SIZE = 128  # the part of the embedding that imitates a general sentence encoder
READING_SIZE = 384
# bfloat16 is several times faster where the processor has it, and several times slower where it does not.
PRECISION = torch.bfloat16 if torch.ops.mkldnn._is_mkldnn_bf16_supported() else torch.float32


def fast_arithmetic() -> torch.autocast:
    return torch.autocast("cpu", torch.bfloat16, enabled=torch.bfloat16 == PRECISION)


class ContextReader(nn.Module):
    """A sentence's embedding and those around it in; a reading of it, and its logits as a primary type, out."""

    def __init__(self, size: int, types: int) -> None:
        super().__init__()
        self.own = nn.Linear(size, READING_SIZE)
        self.around = nn.Linear(size * len(SPANS), READING_SIZE, bias=False)
        self.gate = nn.Linear(2 * READING_SIZE, READING_SIZE)
        self.mix = nn.Linear(2 * READING_SIZE, READING_SIZE)
        self.dropout = nn.Dropout(0.1)
        self.mention = nn.Linear(READING_SIZE, types)
        self.primary = nn.Linear(READING_SIZE, types)
        nn.init.constant_(self.mention.bias, -4.0)

    def forward(self, embeddings: Tensor, context: Tensor) -> tuple[Tensor, Tensor]:
        own, around = self.own(embeddings), self.around(context)
        both = self.dropout(torch.cat([own, around], 1))
        # The gate lets a sentence that names no threat refuse the type of its caption.
        reading = own + self.gate(both).sigmoid() * around + functional.gelu(self.mix(both))
        return reading, self.primary(self.dropout(reading))


class RiskNetwork(nn.Module):
    """An encoder, which turns a list of sentences' token ids into embeddings, with its reader."""

    def __init__(self, encoder: nn.Module, size: int, types: int) -> None:
        super().__init__()
        self.encoder: Any = encoder
        self.reader = ContextReader(size, types)

    def read(self, embeddings: Tensor, spans: Tensor) -> tuple[Tensor, Tensor]:
        """Mention logits and primary-type logits."""
        sums = functional.pad(embeddings.cumsum(0), (0, 0, 1, 0))
        start, end = spans.unbind(2)
        context = (sums[end] - sums[start]) / (end - start).clamp(min=1).unsqueeze(2)
        reading, primary = self.reader(embeddings, context.flatten(1))
        return self.reader.mention(self.reader.dropout(reading)).float(), primary.float()
