"""A model that has never seen ten of the shipped types, for `new_types.py` to learn them with.

usage: left_out_model.py CORPUS TRAIN_LABELS WORK

It is the shipped network, from scratch, on a sixth of the shipped model's training: half an hour of one slow core.
"""

import logging
import sys
from pathlib import Path

import polars as pl
import torch

from riskassets.risks.taxonomy import shipped_taxonomy
from riskassets.training.fitting import Schedule, fit
from riskassets.training.recipe import Recipe, trainable
from riskassets.training.student import general_embeddings, new_student

SENTENCES, GENERAL_SENTENCES = 66_000, 22_000
SCHEDULE = Schedule(epochs=2, batch=96, encoder_rate=2e-3, reader_rate=2e-3, word_dropout=0.05)


def main(corpus: Path, labels: Path, work: Path) -> None:
    logging.basicConfig(level=logging.INFO)
    torch.set_num_threads(1)
    torch.manual_seed(0)
    recipe = Recipe(corpus, labels, work, taxonomy=shipped_taxonomy().filter(pl.int_range(1, pl.len() + 1) % 8 != 0))
    sentences = trainable(recipe.labelled).head(SENTENCES)
    lessons, student = recipe.lessons(sentences), new_student(len(recipe.types))
    rows = torch.randperm(len(sentences))[:GENERAL_SENTENCES]
    lessons.general[rows] = general_embeddings(sentences["text"][rows.numpy()].to_list())
    fit(student, lessons, SCHEDULE)
    recipe.export(student, work)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
