"""From a corpus and its labels to the shipped model and calibration. docs/model-card.md explains the steps."""

import logging
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
import torch
from tokenizers import Tokenizer
from torch import Tensor
from tqdm import trange
from transformers import AutoTokenizer

from riskassets.atomic import replacing
from riskassets.devices import DEVICE
from riskassets.risks.calibration import CALIBRATION_FILE
from riskassets.risks.context import context_spans
from riskassets.risks.keywords import keywords_from_verdicts
from riskassets.risks.model import Model
from riskassets.risks.taxonomy import shipped_taxonomy
from riskassets.risks.verdicts import Evidence
from riskassets.training import corpus, labels
from riskassets.training.calibrating import calibrate
from riskassets.training.export import export_encoder, export_reader
from riskassets.training.fitting import READING_BATCH, Schedule, fit, predict
from riskassets.training.garbling import Garbler
from riskassets.training.lessons import Lessons
from riskassets.training.networks import RiskNetwork
from riskassets.training.student import new_student, principal_components
from riskassets.training.teacher import Transformer, new_teacher

GENERAL_ENCODER = "sentence-transformers/all-MiniLM-L6-v2"  # gives the student its words, and half of its embedding
GENERAL_SIZE = 128
TEACHER = Schedule(epochs=3, batch=256, encoder_rate=1e-4, reader_rate=7e-4)
STUDENT = Schedule(epochs=4, batch=1024, encoder_rate=2.5e-3, reader_rate=2e-3, alone=0.25, muon=True)
UNTAUGHT_STUDENT = Schedule(epochs=14, batch=192, encoder_rate=3e-3, reader_rate=1.2e-3, alone=0.25, muon=True)
TRUE_COPIES, GARBLED_COPIES = 2, 8
NOVEL_SHARE = 0.25  # of an unlabelled risk factor's sentences, for it to be worth teaching
TEACHER_SHARE = 0.5  # of the target for a sentence that has a label too
VERIFIED_BY = "model-labelled sentences of companies held out of training"
log = logging.getLogger(__name__)


@dataclass
class Recipe:
    """Each costly step is kept in `work`, so a stopped run goes on from the last one it finished."""

    corpus_folder: Path
    excerpts_file: Path
    work: Path
    teacher_base: str | None = None
    taxonomy: pl.DataFrame = field(default_factory=shipped_taxonomy)

    def run(self, output: Path) -> None:
        self.export(self.student(), output)
        self.write_calibration(output)

    def export(self, student: RiskNetwork, output: Path) -> None:
        output.mkdir(parents=True, exist_ok=True)
        export_encoder(student.encoder, self.vocabulary, output)
        export_reader(student.reader, self.types, output)

    def teacher(self, schedule: Schedule = TEACHER) -> RiskNetwork:
        assert self.teacher_base
        torch.manual_seed(0)
        network = new_teacher(self.teacher_base, self.vocabulary, len(self.types))
        return self._trained("teacher", network, lambda: self.lessons(self.examples), schedule)

    def student(self) -> RiskNetwork:
        torch.manual_seed(0)
        network = new_student(self.token_table, self.vocabulary, len(self.types))
        if self.teacher_base:
            return self._trained("student", network, lambda: self._kept("taught", self.taught_lessons), STUDENT)
        return self._trained("untaught-student", network, self.labelled_lessons, UNTAUGHT_STUDENT)

    def labelled_lessons(self) -> Lessons:
        lessons = self.lessons(self.examples)
        general = self._kept("general", lambda: self.general.read_alone(lessons.tokens, READING_BATCH))
        return replace(lessons, general=principal_components(general, GENERAL_SIZE))

    def taught_lessons(self) -> Lessons:
        """The corpus and garbled copies of it, with the teacher's answers and the general encoder's embeddings."""
        sentences, teacher = self._with_unlabelled(), self.teacher()
        given, garbled = self.lessons(sentences), Garbler(self.vocabulary, self.token_table)
        is_body = torch.tensor((sentences["role"] != "caption").to_numpy(), device=DEVICE)
        copies = []
        for number in trange(1 + GARBLED_COPIES, unit="copy"):
            copy = replace(given, tokens=garbled(given.tokens) if number else given.tokens)
            copy.mentions, copy.primary = predict(teacher, copy)
            copy.primary[is_body] = torch.nan
            copy.general = self.general.read_alone(copy.tokens, READING_BATCH)
            copies.append(copy)
        true = copies[0]
        true.mentions, true.primary = _blended(given.mentions, true.mentions), _blended(given.primary, true.primary)
        taught = Lessons.joined([true] * TRUE_COPIES + copies[1:])
        return replace(taught, general=principal_components(taught.general, GENERAL_SIZE))

    def write_calibration(self, output: Path) -> None:
        """Every labelled sentence is a verdict, yes or no, on every type."""
        sentences = self.labelled
        answers = self.lessons(sentences).mentions.cpu().numpy().astype(np.int8)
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
        return AutoTokenizer.from_pretrained(GENERAL_ENCODER).backend_tokenizer

    @cached_property
    def vocabulary(self) -> list[str]:
        ids = self.tokenizer.get_vocab()
        return sorted(ids, key=ids.__getitem__)

    @cached_property
    def general(self) -> Transformer:
        return Transformer(GENERAL_ENCODER, self.vocabulary).to(DEVICE)

    @property
    def token_table(self) -> Tensor:
        return self.general.model.get_input_embeddings().weight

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

    @cached_property
    def examples(self) -> pl.DataFrame:
        """The labelled sentences that a network may learn from."""
        return _followed_by(trainable(self.labelled), labels.read_made_up(labels.MADE_UP_FACTORS))

    def _with_unlabelled(self) -> pl.DataFrame:
        unseen = corpus.novel_factors(trainable(self.unlabelled), self.labelled["hash"], NOVEL_SHARE)
        return _followed_by(self.examples, unseen)

    def _trained(
        self, name: str, network: RiskNetwork, lessons: Callable[[], Lessons], schedule: Schedule
    ) -> RiskNetwork:
        def weights() -> dict[str, Tensor]:
            fit(network, lessons(), schedule)
            return network.state_dict()

        network.to(DEVICE).load_state_dict(self._kept(name, weights))
        return network

    def _kept(self, name: str, make: Callable[[], Any]) -> Any:
        path = self.work / f"{name}.pt"
        if not path.exists():
            log.info("making %s", path)
            made = make()
            with replacing(path) as draft:
                torch.save(made, draft)
        return torch.load(path, DEVICE, weights_only=False)


def _blended(label: Tensor, taught: Tensor) -> Tensor:
    return torch.where(label.isnan(), taught, torch.lerp(label, taught, TEACHER_SHARE))


def _followed_by(sentences: pl.DataFrame, more: pl.DataFrame) -> pl.DataFrame:
    """With the risk factors of `more` numbered after the others."""
    renumbered = more.with_columns(pl.col("factor") + sentences.select(pl.max("factor")).item() + 1)
    return pl.concat([sentences, renumbered.cast(sentences.schema)])


def _without_dev(sentences: pl.DataFrame) -> pl.DataFrame:
    return sentences.filter(~labels.of_companies(sentences, labels.is_dev))


def trainable(sentences: pl.DataFrame) -> pl.DataFrame:
    return sentences.filter(~labels.of_companies(sentences, labels.is_held_out))
