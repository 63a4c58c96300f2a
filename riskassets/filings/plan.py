"""What sources have that the catalogue lacks."""

from collections.abc import Callable
from dataclasses import dataclass, field

from riskassets.filings.catalogue import Arrival


@dataclass(frozen=True, slots=True)
class Task:
    years: tuple[int, ...]  # the filing's year and, after a correction, the one that it leaves
    fetch: Callable[[], list[Arrival]]  # safe to call in a thread


@dataclass
class Plan:
    tasks: list[Task] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
