"""What a run asks of a model, estimated or counted, and the budget that stops it."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import asdict, astuple, dataclass, fields
from threading import Lock
from typing import Any

from riskassets.errors import UserError

CHARACTERS_PER_TOKEN = 4


@dataclass(frozen=True)
class Usage:
    calls: int = 0
    tokens: int = 0
    cached: int = 0  # answers that cost nothing
    unanswered: int = 0  # questions with no valid answer

    def __add__(self, other: "Usage") -> "Usage":
        return Usage(*(mine + theirs for mine, theirs in zip(astuple(self), astuple(other), strict=True)))

    def __mul__(self, times: int) -> "Usage":
        return Usage(*(times * number for number in astuple(self)))

    def __sub__(self, other: "Usage") -> "Usage":
        return self + other * -1

    @classmethod
    def from_metadata(cls, metadata: Mapping[str, Any]) -> "Usage":
        return cls(*(metadata[f"llm_{field.name}"] for field in fields(cls)))

    def as_metadata(self) -> dict[str, int]:
        return {f"llm_{name}": number for name, number in asdict(self).items()}

    def as_estimate(self, budget: int) -> str:
        stop = ", so the run will stop there unless enough is cached" if self.tokens > budget else ""
        estimate = f"about {self.calls:,} calls and {self.tokens:,} tokens"
        return f"Estimate: {estimate}. The budget is {budget:,} tokens{stop}."

    def as_spent(self) -> str:
        return (
            f"Used {self.calls:,} calls and {self.tokens:,} tokens; "
            f"{self.cached:,} answers were cached, {self.unanswered:,} not given."
        )


def estimated_tokens(text: str) -> int:
    return len(text) // CHARACTERS_PER_TOKEN + 1


class Meter:
    """Counts for many threads. Calls under way hold their estimate, so that together they cannot overspend."""

    def __init__(self, budget: int) -> None:
        self.budget, self.usage = budget, Usage()
        self._held, self._lock = 0, Lock()

    def add(self, usage: Usage) -> None:
        with self._lock:
            self.usage += usage

    @contextmanager
    def holding(self, tokens: int) -> Iterator[None]:
        with self._lock:
            if self.usage.tokens + self._held + tokens > self.budget:
                raise UserError(
                    f"Stopped at the budget of {self.budget:,} tokens. The answers so far are cached: "
                    "run it again to go on, or raise --budget"
                )
            self._held += tokens
        try:
            yield
        finally:
            with self._lock:
                self._held -= tokens
