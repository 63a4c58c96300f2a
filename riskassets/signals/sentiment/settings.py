"""How a sentiment model is trained."""

from dataclasses import dataclass

MAX_EPOCHS = 20


@dataclass(frozen=True)
class Settings:
    base: str = "intfloat/e5-small-v2"
    layers: int | None = None  # keep only the encoder's lowest
    pretraining_epochs: int = 0
    epochs: int = 3
    min_steps: int = 300  # a small file is read more often, up to MAX_EPOCHS
    batch: int = 32
    rate: float = 2e-4  # of the top layer
    warm_up: float = 0.21  # the share of the steps over which the rate rises
    discrimination: float = 0.87  # each layer's rate, over that of the one above
    thaw: float = 0.3  # the share of the steps over which layers are unfrozen, from the top
    dropout: float = 0.1
    smoothing: float = 0.0  # of the classes' labels
    comparisons: bool = True
    seed: int = 0


PRESETS = {
    "default": Settings(),
    "best": Settings("FacebookAI/roberta-base", pretraining_epochs=3, epochs=4, rate=5e-5, discrimination=0.92),
}
