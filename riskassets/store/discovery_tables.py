"""The published tables of discovery."""

from dataclasses import replace

from riskassets.store.columns import FACTOR_NO, FILING_ID, Column, Table

METHOD = Column("method", "VARCHAR", "The method of `riskassets discover` that found it.", required=True)
TOPIC_NO = Column("topic_no", "INTEGER", "The topic's number in its method's latest run, from 1.", required=True)

TOPICS = Table(
    "topics",
    "The topics of each method's latest run on the warehouse.",
    ("method", "topic_no"),
    (
        METHOD,
        TOPIC_NO,
        Column("label", "VARCHAR", "Its name: by the LLM, or else its first words.", required=True),
        Column("description", "VARCHAR", "What it is about, where an LLM or a taxonomy says so."),
        Column("words", "VARCHAR", "Its most telling words, best first, with commas between.", required=True),
        Column("size", "INTEGER", "The risk factors that the run filed under it.", required=True, between=(0, None)),
    ),
)
FACTOR_TOPICS = Table(
    "factor_topics",
    "The topic of each risk factor that a method read. One that it did not read has no row.",
    ("method", "filing_id", "factor_no"),
    (METHOD, FILING_ID, FACTOR_NO, replace(TOPIC_NO, description="Its topic; null for an outlier.", required=False)),
)
