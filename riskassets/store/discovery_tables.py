"""The published tables of discovery."""

from dataclasses import replace

from riskassets.store.columns import FACTOR_NO, FILING_ID, FILING_YEAR, Column, Table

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
        Column("map_x", "DOUBLE", "Its place on bertopic's map, from 0 to 1. Alike topics are near each other."),
        Column("map_y", "DOUBLE", "The same, from top to bottom."),
    ),
)
FACTOR_TOPICS = Table(
    "factor_topics",
    "The topic of each risk factor that a method read. One that it did not read has no row.",
    ("method", "filing_id", "factor_no"),
    (METHOD, FILING_ID, FACTOR_NO, replace(TOPIC_NO, description="Its topic; null for an outlier.", required=False)),
)
EMERGING_RISKS = Table(
    "emerging_risks",
    "Topics that at least two more companies have than the year before, with those first that spread fastest and "
    "that the taxonomy covers worst. Only companies that the method read in full in both years are counted.",
    ("method", "filing_year", "rank"),
    (
        METHOD,
        FILING_YEAR,
        Column("rank", "INTEGER", "Its place in the year by score, from 1."),
        TOPIC_NO,
        Column("label", "VARCHAR", "The topic's name."),
        Column("words", "VARCHAR", "The topic's words."),
        Column("companies", "INTEGER", "Those of companies_compared with a risk factor of this topic."),
        Column("companies_before", "INTEGER", "Those of companies_compared that had one the year before."),
        Column("companies_compared", "INTEGER", "The base: companies that were read in both years."),
        Column("growth", "DOUBLE", "companies less companies_before, over the square root of their sum."),
        Column("coverage", "DOUBLE", "The share of its factors of the year whose first sentence mentions a risk type."),
        Column("nearest_type", "VARCHAR", "The type that most of those sentences mention."),
        Column("score", "DOUBLE", "growth × (1 − 0.9 × coverage)."),
        Column("first_companies", "VARCHAR[]", "Up to five companies that had it first, in the warehouse's filings."),
        Column("example_captions", "VARCHAR[]", "Up to three of the year's captions, with the most of its words."),
    ),
)
