"""A model that has never seen ten of the shipped types, for `new_types.py` to learn them with.

    python benchmarks/left_out_model.py CORPUS TRAIN_LABELS WORK

It is the first student of `riskassets retrain`, from scratch, and takes about ten minutes of one core.
"""

import logging
import sys
from functools import cached_property
from pathlib import Path

import polars as pl
import torch

from riskassets.risks.taxonomy import shipped_taxonomy
from riskassets.training.export import export_encoder, export_reader
from riskassets.training.recipe import Recipe


class AllLabels(Recipe):
    """Without a teacher, the added labels go straight to the student."""

    @cached_property
    def excerpts(self) -> pl.DataFrame:
        return Recipe(self.corpus_folder, self.excerpts_file, self.work).labelled


def main(corpus: Path, labels: Path, work: Path) -> None:
    logging.basicConfig(level=logging.INFO)
    torch.set_num_threads(1)
    kept = shipped_taxonomy().filter(pl.int_range(1, pl.len() + 1) % 8 != 0)
    recipe = AllLabels(corpus, labels, work, kept)
    student, vocabulary = recipe.first_student(), recipe.tokenizer.get_vocab()
    export_encoder(student.encoder, sorted(vocabulary, key=vocabulary.__getitem__), work)
    export_reader(student.reader, recipe.types, work)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
