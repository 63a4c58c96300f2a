"""From a checkpoint to a sentiment model."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional
from transformers import AutoConfig, AutoModelForMaskedLM, AutoTokenizer

from riskassets.devices import DEVICE
from riskassets.errors import UserError
from riskassets.signals.examples import Examples, folds
from riskassets.signals.sentiment.fitting import fit
from riskassets.signals.sentiment.model import SentimentModel
from riskassets.signals.sentiment.pretraining import pretrain
from riskassets.signals.sentiment.settings import MAX_EPOCHS, Settings

HELD_OUT = 200  # about so many examples, or a tenth of a small file


def train_and_test(
    examples: Examples, settings: Settings, financial_text: Sequence[str] = ()
) -> tuple[SentimentModel, np.ndarray]:
    """The model, and its answers for the examples that were held out. The others' are NaN."""
    held = folds(examples.texts, max(10, len(examples) // HELD_OUT)) == 0
    if held.sum() < 5 or held.mean() > 0.25 or (examples.classes and {*examples.targets[~held]} != {*examples.targets}):
        held[:] = False
    model = train(examples[~held], settings, financial_text)
    answers = np.full((len(examples), model.head.out_features), np.nan)
    if held.any():
        answers[held] = model.answers(examples[held].texts)
    return model, answers


def train(examples: Examples, settings: Settings, financial_text: Sequence[str] = ()) -> SentimentModel:
    """Pre-training reads the examples' own texts as well as `financial_text`."""
    language_model, tokenizer = load_checkpoint(settings)
    if settings.pretraining_epochs:
        pretrain(language_model, tokenizer, [*financial_text, *examples.texts], settings)
    return fine_tune(language_model.base_model, tokenizer, examples, settings)


def load_checkpoint(settings: Settings) -> tuple[Any, Any]:
    """The encoder under a masked-language head, which is new if the checkpoint has none; and its tokenizer."""
    torch.manual_seed(settings.seed)
    try:
        config = AutoConfig.from_pretrained(settings.base)
        config.num_hidden_layers = min(config.num_hidden_layers, settings.layers or math.inf)
        config.hidden_dropout_prob = config.attention_probs_dropout_prob = settings.dropout
        language_model: Any = AutoModelForMaskedLM.from_pretrained(
            settings.base, config=config, attn_implementation="eager", dtype=torch.float32
        )
        tokenizer = AutoTokenizer.from_pretrained(settings.base)
    except (OSError, ValueError) as error:
        cause = str(error).partition("\n")[0]
        raise UserError(f"{settings.base} cannot be loaded as a BERT-like encoder: {cause}") from error
    return language_model.to(DEVICE), tokenizer


def fine_tune(encoder: Any, tokenizer: Any, examples: Examples, settings: Settings) -> SentimentModel:
    model = SentimentModel(encoder, tokenizer, examples.classes)
    model.comparisons = settings.comparisons
    tokens, targets = model.tokens(examples.texts), torch.tensor(examples.targets, device=DEVICE)
    # Scores are learned in standard units, so that one learning rate serves any scale.
    mean, spread = float(examples.targets.mean()), float(examples.targets.std()) or 1.0

    def loss_of(rows: Tensor, width: int) -> Tensor:
        outputs, _ = model(*tokens.take(rows, width))
        if examples.classes:
            return functional.cross_entropy(outputs, targets[rows], label_smoothing=settings.smoothing)
        return functional.mse_loss(outputs[:, 0], (targets[rows].float() - mean) / spread)

    epochs = max(settings.epochs, min(MAX_EPOCHS, round(settings.min_steps * settings.batch / len(examples))))
    fit(model, encoder, loss_of, tokens.shuffled(settings.batch, epochs, settings.seed), settings, "Fine-tuning")
    if not examples.classes:
        with torch.no_grad():
            model.head.weight.mul_(spread)
            model.head.bias.mul_(spread).add_(mean)
    return model
