"""What calibration asks an LLM."""

from collections.abc import Sequence
from typing import Literal

from pydantic import Field

from riskassets.llm import LLM, Answer, Prompt, Usage

MAX_CHARACTERS = 1500  # of a sentence or a caption
MAX_KEYWORD_CHARACTERS = 80
EXAMPLES = 12  # top-scoring sentences shown to refine a list
IMPORTANCE = {"high": 1.0, "medium": 0.75, "low": 0.5}
CONSEQUENCE_SHARE = 0.25  # so that any word for the risk outweighs any for its consequences
# Made up, and of no risk. A model that says yes to most of them would verify anything.
CONTROLS = (
    "The lobby has four blue chairs.",
    "This page is followed by the next one.",
    "Our founder enjoys playing the cello.",
    "The second paragraph is printed in italics.",
)


class Keyword(Answer):
    phrase: str
    names: Literal["risk", "consequence"]
    importance: Literal["high", "medium", "low"]


class Keywords(Answer):
    keywords: list[Keyword] = Field(min_length=1, max_length=20)


class Verdict(Answer):
    verdict: Literal["yes", "no"]


_LIST = (
    "List 8 to 20 words and short phrases that the risk factors of a 10-K would use for the risk. Most should name "
    "the risk itself; mark those that only name a consequence of it."
)
WRITE = Prompt(f"You are given a business risk and its definition. {_LIST}", Keywords, 400)
REFINE = Prompt(
    "You are given a business risk, its definition, a draft keyword list, and the sentences of real filings that "
    "the list matches best. Take up the wording of sentences that fit the definition, and drop keywords that "
    f"attract the others. {_LIST}",
    Keywords,
    400,
)
_FLOODS = {"risk": "floods", "definition": "Flooding of the company's sites."}
_STRIKES = {"risk": "strikes", "definition": "Work stoppages by employees."}
JUDGE = Prompt(
    "You are given a business risk, its definition, and a sentence from a 10-K with the caption of its risk factor. "
    "Say yes if the sentence names or describes that source of harm, or the company's exposure to it. Say no if it "
    "is about something else, or gives only consequences. The caption only tells what the sentence's words refer to.",
    Verdict,
    10,
    # Made up. Without them a small model says yes to everything.
    [
        (risk | {"caption": caption, "sentence": sentence}, Verdict(verdict="yes" if fits else "no"))
        for risk, caption, sentence, fits in (
            (_FLOODS, "", "We lease our trucks.", False),
            (_FLOODS, "", "The river could overflow into our mill.", True),
            (_STRIKES, "", "Rivals may cut their prices.", False),
            (_STRIKES, "Our union could walk out.", "One such stoppage lasted a month.", True),
        )
    ],
)


class Questions:
    """The questions about one risk type."""

    def __init__(self, risk_type: str, definition: str) -> None:
        self.name = risk_type
        self.risk = {"risk": risk_type.replace("_", " "), "definition": definition}

    def keywords(self, llm: LLM, draft: Sequence[str] = (), examples: Sequence[str] = ()) -> dict[str, float]:
        """A weighted list, refined from `examples` if there are any. The definition is always in it."""
        shown = {"draft": list(draft), "sentences": [text[:MAX_CHARACTERS] for text in examples]}
        [answer] = llm.ask(REFINE, [self.risk | shown]) if examples else llm.ask(WRITE, [self.risk])
        if answer is None:
            raise llm.nonsense(f"it wrote no keyword list for {self.name}")
        weights = {self.risk["definition"]: 1.0}
        for keyword in answer.keywords:
            phrase = " ".join(keyword.phrase.lower().split())
            if 0 < len(phrase) <= MAX_KEYWORD_CHARACTERS and phrase.isprintable():
                share = 1 if keyword.names == "risk" else CONSEQUENCE_SHARE
                weights.setdefault(phrase, share * IMPORTANCE[keyword.importance])
        return weights

    def verdicts(self, llm: LLM, sentences: Sequence[tuple[str, str]]) -> list[bool | None]:
        """Of (text, caption) pairs. Each is asked alone, so that no filing's words bear on another's verdict."""
        answers = llm.ask(JUDGE, [self._about(*sentence) for sentence in sentences])
        return [None if answer is None else answer.verdict == "yes" for answer in answers]

    def check_says_no(self, llm: LLM) -> None:
        wrong = self.verdicts(llm, [(text, "") for text in CONTROLS]).count(True)
        if 2 * wrong > len(CONTROLS):
            raise llm.nonsense(f"it finds {self.name} in {wrong} of {len(CONTROLS)} sentences that name no risk")

    def check_says_yes(self, llm: LLM) -> None:
        """Tells a risk that no filing names from a model that never finds any."""
        if self.verdicts(llm, [(f"We face this risk: {self.risk['definition']}", "")]) != [True]:
            raise llm.nonsense(f"it finds {self.name} nowhere, not even in its own definition")

    def estimate_keywords(self) -> Usage:
        shown = {"draft": ["a keyword"] * 20, "sentences": [_TYPICAL] * EXAMPLES}
        return WRITE.estimate(self.risk) + REFINE.estimate(self.risk | shown)

    def estimate_verdicts(self, count: int) -> Usage:
        return JUDGE.estimate(self._about(_TYPICAL, _TYPICAL)) * (count + len(CONTROLS))

    def _about(self, text: str, caption: str) -> dict[str, str]:
        return self.risk | {"caption": caption[:MAX_CHARACTERS], "sentence": text[:MAX_CHARACTERS]}


_TYPICAL = "x" * 240  # as long as a filing's sentence
