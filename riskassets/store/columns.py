"""What a published table is described with, and the columns that many share."""

from dataclasses import dataclass

COUNT, FRACTION = (0, None), (0, 1)  # what a column may lie between


@dataclass(frozen=True)
class Column:
    name: str
    type: str
    description: str
    required: bool = False
    values: tuple[str, ...] = ()
    between: tuple[float, float | None] | None = None


@dataclass(frozen=True)
class Table:
    name: str
    description: str
    key: tuple[str, ...]
    columns: tuple[Column, ...]

    @property
    def names(self) -> list[str]:
        return [column.name for column in self.columns]


FILING_ID = Column("filing_id", "VARCHAR", "The filing; the same on every run.", required=True)
CIK = Column("cik", "BIGINT", "The company's SEC Central Index Key.", required=True)
FILING_YEAR = Column("filing_year", "INTEGER", "The calendar year in which it was filed.", required=True)
SENTENCE_NO = Column("sentence_no", "INTEGER", "The sentence's place in its section, from 1.", required=True)
FACTOR_NO = Column("factor_no", "INTEGER", "The risk factor's place in its section, from 1.", required=True)
RISK_TYPE = Column("risk_type", "VARCHAR", "The risk type's name.", required=True)
