"""Reads Item 1A (risk factors) of a 10-K into paragraphs, each with its role and risk factor."""

from riskassets.sections.extract import EXTRACTOR_VERSION, extract_section
from riskassets.sections.model import Paragraph, Section
from riskassets.sections.sentences import split_sentences
from riskassets.sections.submission import MAX_DOCUMENT_BYTES

__all__ = ["EXTRACTOR_VERSION", "MAX_DOCUMENT_BYTES", "Paragraph", "Section", "extract_section", "split_sentences"]
