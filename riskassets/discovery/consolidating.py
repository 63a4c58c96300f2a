"""Merging a long list of risks that were named many times over, in prompts of a bounded size."""

from functools import reduce
from math import ceil
from typing import Any

import numpy as np
from pydantic import Field
from scipy.cluster.hierarchy import leaves_list, linkage

from riskassets.discovery.asking import ask
from riskassets.discovery.named import TYPICAL_TOPIC, Topic, vectors_of, without_duplicates
from riskassets.discovery.shape import Tools
from riskassets.discovery.texts import Texts
from riskassets.llm import Answer, Prompt, Usage
from riskassets.risks.questions import Verdict

PAGE = 30  # risks in one prompt
ROUNDS = 3
MAYBE_THE_SAME = 0.6  # a cosine; risks that are only related reach it too, so the LLM decides


class Duplicates(Answer):
    groups: list[list[int]] = Field(max_length=PAGE // 2)


_MADE_UP = [
    {"name": "Flooding", "description": "Rivers may overflow into our sites."},
    {"name": "Earthquakes", "description": "A quake may damage our sites."},
    {"name": "High water", "description": "Floods may close our plants."},
]
CONSOLIDATE = Prompt(
    "You are given a numbered list of risks. Group the numbers of those that are the same risk in other words, the "
    "best named first. Leave out a risk that has no duplicate. Risks that are only related are not duplicates.",
    Duplicates,
    60,
    [({"risks": [{"number": n} | risk for n, risk in enumerate(_MADE_UP, 1)]}, Duplicates(groups=[[1, 3]]))],
)
SAME = Prompt(
    "You are given two risks. Say yes if they are the same risk in other words, and no if they are only related.",
    Verdict,
    10,
    [({"risks": _MADE_UP[:2]}, Verdict(verdict="no")), ({"risks": _MADE_UP[::2]}, Verdict(verdict="yes"))],
)


def consolidated(risks: list[Topic], texts: Texts, tools: Tools) -> list[Topic]:
    risks = _pair_by_pair(_by_category(without_duplicates(risks, texts), texts, tools), texts, tools)
    return sorted(risks, key=lambda risk: (risk.category, -risk.times, risk.name))


def estimate_consolidating(risks: int, categories: int) -> Usage:
    pages = CONSOLIDATE.estimate(_numbered([TYPICAL_TOPIC] * PAGE)) * (ceil(risks / PAGE) + min(categories, risks // 2))
    return pages + SAME.estimate({"risks": [TYPICAL_TOPIC.shown] * 2}) * (risks // 2)


def _by_category(risks: list[Topic], texts: Texts, tools: Tools) -> list[Topic]:
    """A category of several pages is paged anew while that merges any."""
    for _ in range(ROUNDS):
        categories = sorted({risk.category for risk in risks})
        pages = [page for name in categories for page in _pages([r for r in risks if r.category == name], texts)]
        crowded, before = [page for page in pages if len(page) > 1], len(risks)
        answers = ask(tools, "consolidating", [(CONSOLIDATE, _numbered(page)) for page in crowded])
        risks = [page[0] for page in pages if len(page) == 1]
        risks += [risk for page, answer in zip(crowded, answers, strict=True) for risk in _merged(page, answer)]
        if len(risks) == before or len(pages) == len(categories):
            break
    return risks


def _pair_by_pair(risks: list[Topic], texts: Texts, tools: Tools) -> list[Topic]:
    """Embeddings find what the lists left: in any category, each risk's nearest among those named more often."""
    risks = sorted(risks, key=lambda risk: -risk.times)
    vectors = vectors_of(risks, texts)
    nearest = {later: int(np.argmax(vectors[:later] @ vectors[later])) for later in range(1, len(risks))}
    pairs = [(first, later) for later, first in nearest.items() if vectors[first] @ vectors[later] >= MAYBE_THE_SAME]
    answers = ask(tools, "duplicates", [(SAME, {"risks": [risks[place].shown for place in pair]}) for pair in pairs])
    kept = dict(enumerate(risks))
    for (first, later), answer in reversed(list(zip(pairs, answers, strict=True))):
        if answer and answer.verdict == "yes":
            kept[first] = kept[first].absorbing(kept.pop(later))
    return list(kept.values())


def _pages(risks: list[Topic], texts: Texts) -> list[list[Topic]]:
    """Alike ones stand side by side, where the LLM sees them together."""
    order = leaves_list(linkage(vectors_of(risks, texts), "average")) if len(risks) > 2 else np.arange(len(risks))
    return [[risks[place] for place in page] for page in np.array_split(order, ceil(len(risks) / PAGE))]


def _numbered(page: list[Topic]) -> dict[str, Any]:
    return {"risks": [{"number": number} | risk.shown for number, risk in enumerate(page, 1)]}


def _merged(page: list[Topic], answer: Duplicates | None) -> list[Topic]:
    """Whatever the answer leaves out, repeats or makes up, no risk is lost or doubled."""
    left = dict(enumerate(page, 1))
    groups = [[left.pop(number) for number in group if number in left] for group in (answer.groups if answer else ())]
    return [reduce(Topic.absorbing, group) for group in groups if group] + list(left.values())
