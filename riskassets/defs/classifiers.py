"""The sentiment and risk2vec models, and the tone of each risk factor. They stay out of the routine jobs."""

from dataclasses import replace
from pathlib import Path
from typing import Literal

import dagster as dg
from pydantic import Field

from riskassets.defs.metadata import column_lineage, copied, describe
from riskassets.defs.resources import WarehouseFolder
from riskassets.errors import UserError
from riskassets.signals.sentiment.settings import PRESETS
from riskassets.steps import classifiers
from riskassets.store.snapshots import content_key
from riskassets.store.warehouse import Warehouse


class Labels(dg.Config):
    data: str = Field(description="A CSV of text and label.")
    text: str | None = Field(None, description="A file of unlabelled text to learn from too, a text a line.")
    filing_sentences: int = Field(0, ge=0, description="Sentences of the warehouse's filings to learn from too.")

    def unlabelled(self, warehouse: Warehouse) -> list[str]:
        return classifiers.unlabelled_text(warehouse, Path(self.text) if self.text else None, self.filing_sentences)


class Sentiment(Labels):
    target: Literal["auto", "classes", "score"] = Field("auto", description="With auto, the labels tell.")
    preset: Literal["default", "best"] = Field("default", description="What the settings below are when left out.")
    base: str | None = Field(None, description="A BERT-like checkpoint's name or folder.")
    layers: int | None = Field(None, ge=1, description="Keep only its lowest layers.")
    pretraining_epochs: int | None = Field(None, ge=0)
    epochs: int | None = Field(None, ge=1)
    rate: float | None = Field(None, gt=0, le=0.01, description="The top layer's learning rate.")


def _trained(training: classifiers.Training) -> dg.MaterializeResult:
    metadata = {
        "path": dg.MetadataValue.path(training.folder),
        "about": dg.MetadataValue.json(training.about.drop("trained_at").row(0, named=True)),
        "notes": dg.MetadataValue.json(training.notes),
    }
    shown = describe(training.about.lazy(), "trained_models")
    return dg.MaterializeResult(metadata=shown | metadata, data_version=dg.DataVersion(training.folder.name))


@dg.asset(deps=["sentences"], group_name="signals", kinds={"pytorch"}, metadata=column_lineage())
def sentiment_model(config: Sentiment, warehouse: WarehouseFolder) -> dg.MaterializeResult:
    """A transformer, fine-tuned on your labelled sentences to give their class or score."""
    opened = warehouse.open()
    given = config.model_dump(include={"base", "layers", "pretraining_epochs", "epochs", "rate"}, exclude_none=True)
    settings, text = replace(PRESETS[config.preset], **given), config.unlabelled(opened)
    if config.epochs:
        settings = replace(settings, min_steps=0)
    if text and config.pretraining_epochs == 0:
        raise UserError("Unlabelled text is read only in pre-training, which 0 epochs leaves out")
    if text:
        settings = replace(settings, pretraining_epochs=config.pretraining_epochs or 1)
    return _trained(classifiers.train_sentiment(opened, Path(config.data), config.target, settings, text))


@dg.asset(
    deps=["sentiment_model", "sentences"],
    group_name="signals",
    kinds={"parquet"},
    metadata=column_lineage(
        **copied("sentences", "filing_id", "factor_no"),
        **dict.fromkeys(("text", "label", "tone", "attention"), "sentences.text sentences.role"),
    ),
)
def factor_tones(warehouse: WarehouseFolder) -> dg.MaterializeResult:
    """The tone of each risk factor's caption. Only captions that the model has not read before take time."""
    rows, new = classifiers.tone_factors(warehouse.open())
    version = dg.DataVersion(content_key(rows.hash_rows().sum()))
    return dg.MaterializeResult(metadata=describe(rows.lazy(), "factor_tones") | {"new": new}, data_version=version)


@dg.asset(deps=["sentences"], group_name="signals", kinds={"scikitlearn"}, metadata=column_lineage())
def risk2vec_model(config: Labels, warehouse: WarehouseFolder) -> dg.MaterializeResult:
    """Word vectors and a classifier, learned from your labelled articles, with their map and nearest words."""
    opened = warehouse.open()
    return _trained(classifiers.train_risk2vec(opened, Path(config.data), config.unlabelled(opened)))


classifier_assets = [sentiment_model, factor_tones, risk2vec_model]
classifier_jobs = [
    dg.define_asset_job("train_sentiment", [sentiment_model], description="Trains the sentiment model."),
    dg.define_asset_job("tones", [factor_tones], description="Gives every risk factor a tone."),
    dg.define_asset_job("train_risk2vec", [risk2vec_model], description="Trains the risk2vec model."),
]
