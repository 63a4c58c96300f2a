"""Made-up labelled texts, and `classify` in this process."""

import csv
import json
import random

from click.testing import CliRunner

from riskassets.cli import cli

FILLER = "the company said in its report on monday that a new plant and office group board year market unit was there"
MOODS = {
    "negative": "fell loss harm weak decline",
    "neutral": "located based operates meeting named",
    "positive": "rose profit gain strong growth",
}


def made_up(subjects, each, length=2):
    """Each text has `length` of its label's words, and filler."""
    chance = random.Random(0)
    return [
        (" ".join(chance.choices(words.split(), k=length) + chance.sample(FILLER.split(), 6)), label)
        for _ in range(each)
        for label, words in subjects.items()
    ]


def write_labels(path, rows):
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([("text", "label"), *rows])
    return path


def classified(warehouse, source, *options, lines=None):
    arguments = ["classify", str(source), "--warehouse", str(warehouse), *options]
    result = CliRunner().invoke(cli, arguments, lines, catch_exceptions=False)
    return [json.loads(line) for line in result.stdout.splitlines()]
