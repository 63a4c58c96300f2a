"""From a corpus and its labels to the shipped model and calibration. docs/model-card.md explains the steps."""

import logging
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
import torch
from tokenizers import Tokenizer
from torch import Tensor

from riskassets.atomic import replacing
from riskassets.risks.calibration import CALIBRATION_FILE
from riskassets.risks.context import context_spans
from riskassets.risks.keywords import keywords_from_verdicts
from riskassets.risks.learning import calibrate
from riskassets.risks.model import Model
from riskassets.risks.taxonomy import shipped_taxonomy
from riskassets.risks.verdicts import Evidence
from riskassets.training import corpus, labels
from riskassets.training.export import export_encoder, export_reader
from riskassets.training.fitting import Lessons, Schedule, embed, fit, predict
from riskassets.training.networks import GENERAL_SIZE, RiskNetwork
from riskassets.training.student import STUDENT_BASE, general_embeddings, new_student
from riskassets.training.teacher import new_teacher

TEACHER_FIRST = Schedule(epochs=2, batch=40, encoder_rate=1.5e-4, reader_rate=1.5e-3)
TEACHER_SECOND = Schedule(epochs=2, batch=64, encoder_rate=1.2e-4, reader_rate=1e-3)
STUDENT_FIRST = Schedule(epochs=3, batch=128, encoder_rate=2e-3, reader_rate=2e-3, word_dropout=0.05)
STUDENT_SECOND = Schedule(epochs=4, batch=128, encoder_rate=1.5e-3, reader_rate=1.5e-3, word_dropout=0.1)
TEACHER_SHARE = 0.5  # of the target for a sentence that has a label too
VERIFIED_BY = "model-labelled sentences of companies held out of training"
log = logging.getLogger(__name__)


@dataclass
class Recipe:
    """Each costly step is kept in `work`, so a stopped run goes on from the last one it finished."""

    corpus_folder: Path
    excerpts_file: Path
    work: Path
    with_teacher: bool = False
    taxonomy: pl.DataFrame = field(default_factory=shipped_taxonomy)

    def run(self, output: Path) -> None:
        self.export(self.student(), output)
        self.write_calibration(output)

    def export(self, student: RiskNetwork, output: Path) -> None:
        vocabulary = self.tokenizer.get_vocab()
        output.mkdir(parents=True, exist_ok=True)
        export_encoder(student.encoder, sorted(vocabulary, key=vocabulary.__getitem__), output)
        export_reader(student.reader, self.types, output)

    def first_teacher(self) -> RiskNetwork:
        def teach(network: RiskNetwork) -> None:
            fit(network, self.lessons(trainable(self.excerpts)), TEACHER_FIRST)

        return self._trained("first-teacher", new_teacher, teach)

    def teacher(self) -> RiskNetwork:
        def teach(network: RiskNetwork) -> None:
            network.load_state_dict(self.first_teacher().state_dict())
            fit(network, self.lessons(trainable(self.labelled)), TEACHER_SECOND)

        return self._trained("teacher", new_teacher, teach)

    def first_student(self) -> RiskNetwork:
        """It learns the language of filings from a general encoder, and risks from the excerpts."""

        def teach(network: RiskNetwork) -> None:
            sentences = self._with_unlabelled(self.excerpts)
            lessons = self.lessons(sentences)
            lessons.general = self._kept("general", lambda: general_embeddings(sentences["text"].to_list()))
            fit(network, lessons, STUDENT_FIRST)

        return self._trained("first-student", new_student, teach)

    def student(self) -> RiskNetwork:
        def teach(network: RiskNetwork) -> None:
            network.load_state_dict(self.first_student().state_dict())
            lessons = self.distilled_lessons() if self.with_teacher else self.lessons(trainable(self.labelled))
            # The general part of the embedding is held to what it has learned.
            lessons.general = embed(network, lessons)[:, -GENERAL_SIZE:]
            fit(network, lessons, STUDENT_SECOND)

        return self._trained("distilled-student" if self.with_teacher else "student", new_student, teach)

    def distilled_lessons(self) -> Lessons:
        sentences = self._with_unlabelled(self.labelled)
        lessons = self.lessons(sentences)
        mentions, primary = self._kept("taught", lambda: predict(self.teacher(), lessons))

        def blended(label: Tensor, taught: Tensor) -> Tensor:
            return torch.where(label.isnan(), taught, torch.lerp(label, taught, TEACHER_SHARE))

        lessons.mentions, lessons.primary = blended(lessons.mentions, mentions), blended(lessons.primary, primary)
        lessons.primary[torch.tensor((sentences["role"] != "caption").to_numpy())] = torch.nan
        return lessons

    def write_calibration(self, output: Path) -> None:
        """Every labelled sentence is a verdict, yes or no, on every type."""
        sentences = self.labelled
        answers = self.lessons(sentences).mentions.numpy().astype(np.int8)
        held_out = labels.of_companies(sentences, labels.is_held_out).to_numpy()
        given_by = [VERIFIED_BY] * len(self.types)
        evidence = Evidence(sentences["text"].to_list(), context_spans(sentences), answers, held_out, given_by)
        keywords = keywords_from_verdicts(self.taxonomy, evidence)
        calibrate(self.taxonomy, keywords, evidence, Model(output)).table.write_parquet(output / CALIBRATION_FILE)

    def lessons(self, sentences: pl.DataFrame) -> Lessons:
        return Lessons.of(sentences, self.types, self.tokenizer)

    @cached_property
    def types(self) -> list[str]:
        return self.taxonomy["risk_type"].to_list()

    @cached_property
    def tokenizer(self) -> Tokenizer:
        return Tokenizer.from_pretrained(STUDENT_BASE)

    @cached_property
    def excerpts(self) -> pl.DataFrame:
        return _without_dev(labels.read_excerpts(self.excerpts_file))

    @cached_property
    def unlabelled(self) -> pl.DataFrame:
        sentences = self._kept("corpus", lambda: corpus.read_corpus(self.corpus_folder))
        missing = sentences.with_columns(types=None, primary_type=None)
        return _without_dev(missing.select(labels.COLUMNS).cast(self.excerpts.schema))

    @cached_property
    def labelled(self) -> pl.DataFrame:
        added = corpus.with_added_labels(self.unlabelled, labels.read_hashed_labels(labels.ADDED_LABELS))
        return pl.concat([self.excerpts, added])

    def _with_unlabelled(self, labelled: pl.DataFrame) -> pl.DataFrame:
        unseen = corpus.novel_factors(trainable(self.unlabelled), seen=labelled["hash"])
        after_labelled = pl.col("factor") + (self.unlabelled["factor"].max() or 0) + 1
        return pl.concat([trainable(labelled), unseen.with_columns(after_labelled)])

    def _trained(
        self, name: str, new: Callable[[int], RiskNetwork], teach: Callable[[RiskNetwork], None]
    ) -> RiskNetwork:
        torch.manual_seed(0)
        network = new(len(self.types))

        def weights() -> dict[str, Tensor]:
            teach(network)
            return network.state_dict()

        network.load_state_dict(self._kept(name, weights))
        return network

    def _kept(self, name: str, make: Callable[[], Any]) -> Any:
        path = self.work / f"{name}.pt"
        if not path.exists():
            log.info("making %s", path)
            made = make()
            with replacing(path) as draft:
                torch.save(made, draft)
        return torch.load(path, weights_only=False)


def _without_dev(sentences: pl.DataFrame) -> pl.DataFrame:
    return sentences.filter(~labels.of_companies(sentences, labels.is_dev))


def trainable(sentences: pl.DataFrame) -> pl.DataFrame:
    return sentences.filter(~labels.of_companies(sentences, labels.is_held_out))
