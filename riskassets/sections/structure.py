"""Gives each paragraph its role and its risk factor."""

import re

from riskassets.sections.model import Line, Paragraph
from riskassets.sections.pages import ENDED
from riskassets.sections.sentences import split_sentences


def structure(lines: list[Line]) -> list[Paragraph]:
    styled = sum(line.lead > 30 for line in lines) >= 4
    parts: list[tuple[str, str]] = []
    summary = False
    for line, after in zip(lines, [*lines[1:], Line("")], strict=True):
        text = line.text
        ended = bool(ENDED.search(text[-6:]))
        if len(text) < 60 and re.search(r"(?i)summary.*risk|risk.*summary", text):
            summary = True
            parts.append(("summary", text))
        elif line.bullet and not line.lead:
            parts.append(("summary" if summary else "body", text))
        elif (
            not ended
            and len(text) < 130
            and (not styled or line.emphasised)
            and (
                re.search(r"(?i)^risks? |risks?( factors)?$", text)
                or after.lead
                or (not styled and len(after.text) < 300)
            )
        ):
            parts.append(("summary" if summary and after.bullet else "heading", text))
        elif (
            line.emphasised
            if styled
            else (
                len(text) < 420
                and text[-1] != ":"
                and len(after.text) > len(text)
                and not after.bullet
                and len(split_sentences(text)) == 1
                and (not parts or parts[-1][0] != "caption")
            )
        ):
            summary = False
            parts.append(("caption", text))
        elif line.lead > 20 and (ENDED.search(text[: line.lead]) or text[line.lead] in ".:"):
            summary = False
            cut = line.lead + (text[line.lead] in ".:")
            parts += [("caption", text[:cut]), ("body", text[cut:].strip())]
        else:
            parts.append(("summary" if summary else "body", text))
    if not any(role == "caption" for role, _ in parts):
        parts = [("body" if at else "caption", text) for at, (_, text) in enumerate(parts)]
    paragraphs, number = [], 0
    for role, text in parts:
        number += role == "caption"
        role = "intro" if role == "body" and not number else role
        if text:
            paragraphs.append(Paragraph(role, number if role in ("caption", "body") else None, text))
    return paragraphs
