"""An encoder, and one layer on the mean of its output that gives classes or a score."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
import transformers
from safetensors.torch import load_file, save_file
from torch import Tensor, nn

from riskassets.devices import DEVICE
from riskassets.signals.sentiment.comparisons import with_comparison
from riskassets.signals.sentiment.tokens import Tokens

BATCH = 32

transformers.logging.set_verbosity_error()  # it warns of every head that it adds or drops
transformers.logging.disable_progress_bar()


class SentimentModel(nn.Module):
    def __init__(self, encoder: Any, tokenizer: Any, classes: list[str]) -> None:
        super().__init__()
        self.encoder: Any = encoder
        self.tokenizer, self.classes = tokenizer, classes
        self.head = nn.Linear(encoder.config.hidden_size, len(classes) or 1)
        self.comparisons = True
        self.to(DEVICE).eval()

    @classmethod
    def load(cls, folder: Path) -> "SentimentModel":
        model = cls(
            transformers.AutoModel.from_pretrained(folder, attn_implementation="eager"),
            transformers.AutoTokenizer.from_pretrained(folder),
            json.loads((folder / "classes.json").read_bytes()),
        )
        model.head.load_state_dict(load_file(folder / "head.safetensors"))
        return model

    def save(self, folder: Path) -> None:
        self.encoder.save_pretrained(folder)
        self.tokenizer.save_pretrained(folder)
        save_file(self.head.state_dict(), folder / "head.safetensors")
        (folder / "classes.json").write_text(json.dumps(self.classes))

    def tokens(self, texts: Sequence[str]) -> Tokens:
        return Tokens(self.tokenizer, [with_comparison(text) if self.comparisons else text for text in texts])

    def forward(self, ids: Tensor, present: Tensor, attending: bool = False) -> tuple[Tensor, Any]:
        """The logits or scores; and, if `attending`, each layer's attention by text, head, source and target."""
        encoded = self.encoder(input_ids=ids, attention_mask=present, output_attentions=attending)
        return self.head(_mean(encoded.last_hidden_state, present)).float(), encoded.attentions

    @torch.no_grad()
    def read(self, texts: Sequence[str]) -> tuple[np.ndarray, np.ndarray]:
        """The answers, and the attention that each token receives in the last layer."""
        tokens = self.tokens(texts)
        outputs = torch.empty(len(texts), self.head.out_features, device=DEVICE)
        received = torch.zeros(len(texts), int(tokens.lengths.max()), device=DEVICE)
        for rows, width in tokens.by_length(BATCH):
            ids, present = tokens.take(rows, width)
            outputs[rows], attention = self(ids, present, attending=True)
            received[rows, :width] = _mean(attention[-1].mean(1), present)
        answers = outputs.double().softmax(1) if self.classes else outputs.double()
        return answers.cpu().numpy(), received.cpu().numpy()

    def answers(self, texts: Sequence[str]) -> np.ndarray:
        """A row for each text: the classes' probabilities, or the one score."""
        return self.read(texts)[0]


def _mean(of_tokens: Tensor, present: Tensor) -> Tensor:
    return (of_tokens * present[..., None]).sum(1) / present.sum(1, keepdim=True)
