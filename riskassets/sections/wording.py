"""What a line's words say about it: whether it is finished, a title, a risk or a stock phrase."""

import re
from collections.abc import Iterable

from riskassets.sections.sentences import split_sentences

_ENDED = re.compile(r"""[.!?]["”’')\]]{0,3}$""")
_NOT_ALPHANUMERIC = re.compile(r"[^a-z0-9]+")
_VERB = re.compile(
    r"\b(?:may|might|could|can|cannot|will|would|must|should|includes?|see|is|are|was|were|has|have|do|does|we"
    r"|faces?)\b",
    re.I,
)
_GROUP = re.compile(
    r"(?:\(?\w{1,4}[.)] )?(?:[\w-]+ ){0,3}(?:risks?|factors)(?: factors)?(?: and \w+)? (?:that are )?(?:\w+ly )?"
    r"(?:relat|associated|specific|regarding|concerning|pertaining|applicable|affecting|arising|inherent|common"
    r"|particular|unique|of |to |for |from )"
    r"|.{0,100}\b(?:risks?|factors)[.:]?$",
    re.IGNORECASE,
)
_HEDGE = re.compile(
    r"\b(?:may|might|could|would|cannot|no assurance|adverse(?:ly)?|unable|subject to|depends?|risks? (?:of|that))\b",
    re.I,
)
_STOCK_PHRASE = re.compile(
    r"carefully|following (?:risk|factor|discussion|is a|are |summar|section)|(?:risk|factor|uncertaint|described"
    r"|discussed|set forth|listed)[^.]{0,60}\b(?:below|above|herein|in this (?:item|section|annual|report|form))"
    r"|(?:these|those|such|any of the|additional|other) (?:\w+ )?(?:risks|risk factors|factors|uncertainties)"
    r"|not the only|forward.looking|high degree of risk"
    r"|(?:all|part|some) of (?:your|their) investment|your entire investment|reporting compan|not required|prospectus"
    r"|by reference|in (?:that|such) (?:case|event)"
    r"|(?:this|the) summary|risk factors|immaterial|form 10-?[kq]",
    re.IGNORECASE,
)
ENUMERATOR = re.compile(r"\(?(?:\d{1,2}|[A-Za-z]|[ivx]{1,4}|[IVX]{1,4})[.)] ")


def squeeze(text: str) -> str:
    """A line's opening letters and digits, which survive "I TEM 1(A)." and every other spelling."""
    return _NOT_ALPHANUMERIC.sub("", text[:160].lower())


def is_ended(text: str) -> bool:
    return bool(_ENDED.search(text[-4:]))


def is_title(text: str) -> bool:
    """A short phrase that is not a sentence."""
    if len(text) > 160 or text[0].islower() or text[-1] in ",;":
        return False
    return not _VERB.search(text) and (not is_ended(text) or len(text) < 45 or is_group_heading(text))


def is_group_heading(text: str) -> bool:
    """Like "Risks Related to Our Business" or "Legal and Regulatory Risks"."""
    if len(text) > 200 or text[0].islower() or text[-1] in ",;" or not _GROUP.match(text) or _VERB.search(text):
        return False
    return not is_ended(text) or text.isupper() or sum(word[0].islower() and len(word) > 4 for word in text.split()) < 2


def is_stock_phrase(sentence: str) -> bool:
    """Speaks of the section itself, as introductions and disclaimers do."""
    return bool(_STOCK_PHRASE.search(sentence))


def count_risk_sentences(texts: Iterable[str], enough: int = 1_000_000) -> int:
    """How many sentences state a risk of their own, counting no further than `enough`."""
    count = 0
    for text in texts:
        count += sum(bool(_HEDGE.search(each)) and not is_stock_phrase(each) for each in split_sentences(text))
        if count >= enough:
            break
    return count
