"""Fits caption_weights.json: python -m riskassets.training.fit_captions CORPUS LABELS

CORPUS holds filings/ and sections/, each with a manifest.csv; LABELS is train.jsonl.gz. Captions come from the styling
of HTML filings and from the labelled sentences of plain-text sections. Dev companies are left out. Needs scikit-learn.
"""

import csv
import gzip
import json
import re
import sys
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from riskassets.sections.extract import extract_section
from riskassets.sections.html import html_lines
from riskassets.sections.locate import item_spans
from riskassets.sections.model import Block, Line
from riskassets.sections.paragraphs import whole_paragraphs
from riskassets.sections.structure import has_styled_captions, number_factors
from riskassets.sections.styled import styled_blocks
from riskassets.sections.text import text_lines
from riskassets.sections.unstyled import WEIGHTS_FILE, paragraph_features
from riskassets.training.labels import is_dev

LEAST_COMPANIES = 12  # a feature that fewer companies show is a filer's name or habit
INVERSE_PENALTY = 0.3


class Example(NamedTuple):
    cik: int
    blocks: list[Block]
    is_caption: dict[int, bool]  # by position, where known
    weight: float


def styled_examples(folder: Path) -> Iterator[Example]:
    with (folder / "manifest.csv").open(encoding="utf-8") as manifest:
        rows = [row for row in csv.DictReader(manifest) if not is_dev(int(row["cik"]))]
    filings = Counter(row["cik"] for row in rows)
    for row in rows:
        document = (folder / row["path"]).read_bytes()
        if extract_section(document).status != "found":
            continue
        lines: list[Line] = []
        spans = (span for span in item_spans(html_lines(document), lines) if span.end - span.start > 10)
        if (span := next(spans, None)) and has_styled_captions(
            blocks := styled_blocks(whole_paragraphs(lines, span.start, span.end))
        ):
            number_factors(blocks)
            known = {at: block.role == "caption" for at, block in enumerate(blocks) if block.role != "summary"}
            yield Example(int(row["cik"]), blocks, known, 1 / filings[row["cik"]])


def labelled_examples(corpus: Path, labels: Path) -> Iterator[Example]:
    by_path = defaultdict(list)
    with gzip.open(labels, "rt", encoding="utf-8") as rows:
        for label in map(json.loads, rows):
            if label["path"].startswith("sections/") and not is_dev(label["cik"]):
                by_path[label["path"]].append(label)
    for path, sentences in by_path.items():
        lines = list(text_lines((corpus / path).read_text("utf-8")))
        blocks = [Block(line.text, bullet=line.bullet) for line in whole_paragraphs(lines, 0, len(lines))]
        openings = [_opening(block.text) for block in blocks]
        copies = Counter(openings)  # a label on a caption that a summary repeats may be meant for either
        places = {key: at for at, key in enumerate(openings) if copies[key] == 1}
        known = {
            places[key]: bool(each["primary_type"]) for each in sentences if (key := _opening(each["text"])) in places
        }
        yield Example(sentences[0]["cik"], blocks, known, 1.0)


def _opening(text: str) -> str:
    return re.sub(r"[^a-z]", "", text.lower())[:60]


def fit(examples: list[Example]) -> dict[str, float]:
    from sklearn.feature_extraction.text import CountVectorizer
    from sklearn.linear_model import LogisticRegression

    cases = [
        (names, example.is_caption[at], example)
        for example in examples
        for at, names in paragraph_features(example.blocks).items()
        if at in example.is_caption
    ]
    companies = Counter(name for name, _ in {(name, example.cik) for names, _, example in cases for name in names})
    vocabulary = sorted(name for name, count in companies.items() if count >= LEAST_COMPANIES)
    matrix = CountVectorizer(analyzer=list, vocabulary=vocabulary).transform(case[0] for case in cases)
    model = LogisticRegression(C=INVERSE_PENALTY, fit_intercept=False, solver="liblinear", random_state=0)
    model.fit(matrix, [case[1] for case in cases], [case[2].weight for case in cases])
    return {
        name: round(float(weight), 2)
        for name, weight in zip(vocabulary, model.coef_[0], strict=True)
        if abs(weight) >= 0.05
    }


if __name__ == "__main__":
    corpus, labels = map(Path, sys.argv[1:])
    weights = fit([*styled_examples(corpus / "filings"), *labelled_examples(corpus, labels)])
    WEIGHTS_FILE.write_text(json.dumps(weights, ensure_ascii=False, separators=(",", ":")) + "\n", "utf-8")
