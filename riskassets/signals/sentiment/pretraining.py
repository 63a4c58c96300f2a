"""Further pre-training: the encoder learns financial language by guessing words that are hidden from it."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional

from riskassets.devices import DEVICE
from riskassets.signals.sentiment.fitting import fit
from riskassets.signals.sentiment.settings import Settings
from riskassets.signals.sentiment.tokens import Tokens

HIDDEN_SHARE = 0.15
BATCH, RATE = 64, 5e-5


def pretrain(language_model: Any, tokenizer: Any, texts: Sequence[str], settings: Settings) -> None:
    tokens = Tokens(tokenizer, texts)
    fit(
        language_model,
        language_model.base_model,
        lambda rows, width: guessing_loss(language_model, tokenizer, *tokens.take(rows, width)),
        tokens.shuffled(BATCH, settings.pretraining_epochs, settings.seed),
        replace(settings, rate=RATE, warm_up=0.06, discrimination=1, thaw=0),
        "Pre-training",
        head_rate=4 * RATE,
    )


def guessing_loss(language_model: Any, tokenizer: Any, ids: Tensor, present: Tensor) -> Tensor:
    """As in BERT, a tenth of the hidden tokens are shown as a random one, and a tenth as they are."""
    is_word = ~torch.isin(ids, torch.tensor(tokenizer.all_special_ids, device=DEVICE))
    hidden = is_word & (torch.rand(ids.shape, device=DEVICE) < HIDDEN_SHARE)
    way = torch.rand(ids.shape, device=DEVICE)
    shown = ids.masked_fill(hidden & (way < 0.8), tokenizer.mask_token_id)
    shown = torch.where(hidden & (way > 0.9), torch.randint_like(ids, tokenizer.vocab_size), shown)
    # Scoring the vocabulary is the costly part, so it is done for the hidden places alone.
    with language_model.get_output_embeddings().register_forward_pre_hook(lambda _, states: states[0][hidden]):
        logits = language_model(input_ids=shown, attention_mask=present).logits
    return functional.cross_entropy(logits.float(), ids[hidden], reduction="sum") / max(1, len(logits))
