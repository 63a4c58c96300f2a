"""Sections and their sentences as Polars frames."""

from collections.abc import Iterable
from typing import Any

import polars as pl

from riskassets.sections import Section, split_sentences

_PARAGRAPH = pl.Struct({"role": pl.String, "factor_no": pl.Int32, "text": pl.String})
_SECTIONS: dict[str, Any] = {
    "filing_id": pl.String,
    "section_status": pl.String,
    "status_detail": pl.String,
    "words": pl.Int32,
    "paragraph_count": pl.Int32,
    "paragraphs": pl.List(_PARAGRAPH),
}
_SENTENCES: dict[str, Any] = {
    "filing_id": pl.String,
    "sentence_no": pl.Int32,
    "factor_no": pl.Int32,
    "paragraph_no": pl.Int32,
    "role": pl.String,
    "text": pl.String,
}


def sections_table(sections: Iterable[tuple[str, Section]]) -> pl.DataFrame:
    """A row for each (filing id, section)."""
    rows = [
        {
            "filing_id": filing_id,
            "section_status": section.status,
            "status_detail": section.detail,
            "words": sum(len(p.text.split()) for p in section.paragraphs) if section.status == "found" else None,
            "paragraph_count": len(section.paragraphs),
            "paragraphs": [paragraph._asdict() for paragraph in section.paragraphs],
        }
        for filing_id, section in sections
    ]
    return pl.DataFrame(rows, _SECTIONS)


def sentences_table(sections: pl.DataFrame) -> pl.DataFrame:
    rows = []
    for filing_id, paragraphs in sections.select("filing_id", "paragraphs").iter_rows():
        sentences = (
            (paragraph["factor_no"], paragraph_no, paragraph["role"], text)
            for paragraph_no, paragraph in enumerate(paragraphs, 1)
            for text in split_sentences(paragraph["text"])
        )
        rows += [(filing_id, sentence_no, *sentence) for sentence_no, sentence in enumerate(sentences, 1)]
    return pl.DataFrame(rows, _SENTENCES, orient="row")
