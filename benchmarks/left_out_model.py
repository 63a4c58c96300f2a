"""A model that has never seen ten of the shipped types, for `new_types.py` to learn them with.

usage: left_out_model.py CORPUS TRAIN_LABELS WORK

It is made as `riskassets retrain` makes a model, which takes hours on a slow CPU.
"""

import sys
from pathlib import Path

import polars as pl

from riskassets.risks.taxonomy import shipped_taxonomy
from riskassets.training.recipe import Recipe

if __name__ == "__main__":
    corpus, labels, work = map(Path, sys.argv[1:])
    recipe = Recipe(corpus, labels, work, taxonomy=shipped_taxonomy().filter(pl.int_range(1, pl.len() + 1) % 8 != 0))
    recipe.export(recipe.student(), work)
