"""The published tables. This one description drives their DDL, their checks and the data dictionary."""

from dataclasses import replace

from riskassets.store.classifier_tables import CLASSIFIER_TABLES
from riskassets.store.columns import (
    CIK,
    COUNT,
    FACTOR_NO,
    FILING_ID,
    FILING_YEAR,
    FRACTION,
    RISK_TYPE,
    SENTENCE_NO,
    Column,
    Table,
)
from riskassets.store.discovery_tables import EMERGING_RISKS, FACTOR_TOPICS, TOPICS
from riskassets.store.volatility_tables import VOLATILITY_TABLES

STATUSES = ("found", "not_required", "by_reference", "failed")
ROLES = ("intro", "summary", "heading", "caption", "body")
CHANGES = ("added", "removed", "reworded", "unchanged")

COMPANIES = Table(
    "companies",
    "Each company with a filing, as its latest filing that gives each detail describes it.",
    ("cik",),
    (
        CIK,
        Column("name", "VARCHAR", "The company's name."),
        Column("ticker", "VARCHAR", "Its main ticker."),
        Column("tickers", "VARCHAR[]", "Every ticker known for it, past ones included."),
        Column("sic", "INTEGER", "Its Standard Industrial Classification code."),
        Column("industry", "VARCHAR", "The SEC's name for that code."),
    ),
)
FILINGS = Table(
    "filings",
    "Every document, read or not. Null means unknown.",
    ("filing_id",),
    (
        FILING_ID,
        CIK,
        Column("accession", "VARCHAR", "EDGAR's accession number."),
        Column("form", "VARCHAR", "10-K, 10-K/A, 10-KT and so on."),
        Column("filing_date", "DATE", "The day it was filed."),
        FILING_YEAR,
        Column("period_end", "DATE", "The last day of the period that it reports on."),
        Column("fiscal_year", "INTEGER", "The fiscal year that it reports on."),
        Column("accepted_at", "TIMESTAMP", "When EDGAR accepted it, in UTC."),
        Column("source_path", "VARCHAR", "The user's file, or the URL.", required=True),
        Column(
            "section_status",
            "VARCHAR",
            "found: it has risk factors. not_required: it gives none. by_reference: it points to a document that "
            "we do not have. failed: it could not be read.",
            required=True,
            values=STATUSES,
        ),
        Column("status_detail", "VARCHAR", "The cause of that status."),
        Column("words", "INTEGER", "The length of the section; null unless it was found.", between=COUNT),
        Column("counted", "BOOLEAN", "Whether it is the document that stands for its company and year.", required=True),
    ),
)
RISK_FACTORS = Table(
    "risk_factors",
    "Each risk factor: a caption and the paragraphs under it.",
    ("filing_id", "factor_no"),
    (
        FILING_ID,
        FACTOR_NO,
        Column("heading", "VARCHAR", "The heading above it, if there is one."),
        Column("caption", "VARCHAR", "Its caption."),
        Column("words", "INTEGER", "The length of its caption and body.", required=True, between=COUNT),
        Column("primary_type", "VARCHAR", "The risk type that it is filed under; null if it mentions none."),
    ),
)
SENTENCES = Table(
    "sentences",
    "The whole section of each filing that was read, in order, without page furniture.",
    ("filing_id", "sentence_no"),
    (
        FILING_ID,
        SENTENCE_NO,
        replace(FACTOR_NO, description="Its risk factor; null outside one.", required=False),
        Column("paragraph_no", "INTEGER", "Its paragraph's place in the section, from 1.", required=True),
        Column("role", "VARCHAR", f"{', '.join(ROLES)}. Only the last two have mentions.", required=True, values=ROLES),
        Column("text", "VARCHAR", "The sentence."),
    ),
)
RISK_TYPES = Table(
    "risk_types",
    "The taxonomy: class, family and type.",
    ("risk_type",),
    (
        RISK_TYPE,
        Column("risk_class", "VARCHAR", "The broadest group that it belongs to."),
        Column("risk_family", "VARCHAR", "The group within that class."),
        Column("definition", "VARCHAR", "What a sentence must name or describe to mention it."),
    ),
)
KEYWORD_LISTS = Table(
    "keyword_lists",
    "The phrases that each sentence is compared with for its keyword score.",
    ("risk_type", "keyword"),
    (
        RISK_TYPE,
        Column("keyword", "VARCHAR", "A word, a phrase or the type's definition."),
        Column("weight", "DOUBLE", "Its weight in the list, up to 1."),
    ),
)
THRESHOLDS = Table(
    "thresholds",
    "The probability that makes a mention, and how it did on verdicts that were not learned from.",
    ("risk_type",),
    (
        RISK_TYPE,
        Column("threshold", "DOUBLE", "A sentence at this probability or above is a mention."),
        Column("precision", "DOUBLE", "The share of mentions that were right; null with too few verdicts."),
        Column("precision_low", "DOUBLE", "The low end of its 95% interval."),
        Column("precision_high", "DOUBLE", "The high end of its 95% interval."),
        Column("recall", "DOUBLE", "The share of true mentions that were found; null with too few verdicts."),
        Column("recall_low", "DOUBLE", "The low end of its 95% interval."),
        Column("recall_high", "DOUBLE", "The high end of its 95% interval."),
        Column("verdicts", "INTEGER", "How many held-out verdicts measured it."),
        Column("yes_verdicts", "INTEGER", "How many of those said yes. With few, the figures are rough."),
        Column("verified_by", "VARCHAR", "Where the verdicts came from."),
        Column("sample", "VARCHAR", "Which sentences they were of."),
        Column("usable", "BOOLEAN", "False for a user's type without a precision of 0.7: its counts are null."),
    ),
)
VERDICTS = Table(
    "verdicts",
    "The verdicts that `riskassets calibrate` learned and verified types with. Empty under the shipped calibration.",
    ("risk_type", "text", "caption"),
    (
        RISK_TYPE,
        Column("text", "VARCHAR", "The sentence."),
        Column("caption", "VARCHAR", "The caption that it was judged under; empty for none."),
        Column("verdict", "BOOLEAN", "Whether it mentions the type."),
        Column("given_by", "VARCHAR", "The LLM, or the file of a person's verdicts."),
        Column("verifies", "BOOLEAN", "True if it measured the threshold, false if it was learned from."),
        Column("weight", "DOUBLE", "In a stratified sample, how many sentences it stands for."),
        Column("probability", "DOUBLE", "What the calibration makes of the sentence."),
    ),
)
RISK_MENTIONS = Table(
    "risk_mentions",
    "Each sentence that mentions a risk type.",
    ("filing_id", "sentence_no", "risk_type"),
    (
        FILING_ID,
        SENTENCE_NO,
        RISK_TYPE,
        replace(FACTOR_NO, description="The sentence's risk factor."),
        Column("keyword_score", "DOUBLE", "The cosine of the sentence and the keyword list.", True, between=(-1, 1)),
        Column("probability", "DOUBLE", "How likely the mention is right.", required=True, between=FRACTION),
        Column("passage_no", "INTEGER", "Its passage, from 1 in each filing and type.", True, between=(1, None)),
    ),
)
COMPANY_RISK_COUNTS = Table(
    "company_risk_counts",
    "A row for every type in each counted filing whose risk factors were found, zeros included. No row means not read.",
    ("cik", "filing_year", "risk_type"),
    (
        CIK,
        FILING_YEAR,
        RISK_TYPE,
        FILING_ID,
        Column("sentences", "INTEGER", "Sentences that mention the type.", between=COUNT),
        Column(
            "share",
            "DOUBLE",
            "Those sentences over all captions and body. Compare by this: it measures attention, not severity.",
            between=FRACTION,
        ),
        Column("passages", "INTEGER", "Separate discussions of the type.", between=COUNT),
        Column(
            "risk_factors",
            "INTEGER",
            "Risk factors whose primary type it is; for a type added beside others, those whose caption mentions it.",
            between=COUNT,
        ),
        Column("disclosed", "BOOLEAN", "Whether the filing discloses the type. One doubtful sentence is not enough."),
    ),
)
RISK_CHANGES = Table(
    "risk_changes",
    "Each risk factor against the company's previous filing. A split or a merge has a row for each part. A first "
    "filing has no rows, nor has one that follows a missing or unread filing.",
    ("filing_id", "factor_no", "previous_factor_no"),
    (
        CIK,
        replace(FILING_YEAR, description="The year of the later filing."),
        replace(FILING_ID, description="The later filing."),
        Column("previous_filing_id", "VARCHAR", "The filing that it is compared with.", required=True),
        Column(
            "change",
            "VARCHAR",
            "added, removed, reworded, or unchanged: the same apart from dates, numbers, spacing and typography.",
            required=True,
            values=CHANGES,
        ),
        Column("factor_no", "INTEGER", "The risk factor in the later filing; null if it was removed."),
        Column("previous_factor_no", "INTEGER", "The risk factor in the previous filing; null if it was added."),
        Column("similarity", "DOUBLE", "How alike their words are; 1 only if unchanged.", between=FRACTION),
        Column("regrouped", "VARCHAR", "split or merged, where one factor matches several; otherwise null."),
    ),
)
SIMILAR_FILINGS = Table(
    "similar_filings",
    "For each counted filing that was read, the ten most like it among other companies' of its year, by text alone.",
    ("filing_id", "rank"),
    (
        FILING_ID,
        Column("rank", "INTEGER", "From 1, the most alike.", required=True, between=(1, None)),
        Column("similar_filing_id", "VARCHAR", "The other company's filing.", required=True),
        Column("similarity", "DOUBLE", "From 0 to 1. Compare it within a year only.", True, between=FRACTION),
    ),
)
INDUSTRY_GROUPS = Table(
    "industry_groups",
    "Short names for the two-digit groups of the Standard Industrial Classification.",
    ("sic_group",),
    (Column("sic_group", "INTEGER", "sic // 100."), Column("industry_group", "VARCHAR", "The group's name.")),
)
CHECK_RESULTS = Table(
    "check_results",
    "The quality checks of each year's published data, and those that hold newer data back.",
    ("filing_year", "asset", "check_name", "held_back"),
    (
        FILING_YEAR,
        Column("asset", "VARCHAR", "The Dagster asset that was checked."),
        Column("check_name", "VARCHAR", "The check."),
        Column("passed", "BOOLEAN", "Whether it passed."),
        Column("severity", "VARCHAR", "error: a failure holds the year back. warn: it blocks nothing."),
        Column("detail", "VARCHAR", "What it found."),
        Column("held_back", "BOOLEAN", "True for a check of newer data, which was therefore not published."),
        Column("checked_at", "TIMESTAMP", "When it ran, in UTC."),
    ),
)
VERSIONS = Table(
    "versions",
    "What made the data. Every year in the file has the same versions.",
    ("component",),
    (
        Column("component", "VARCHAR", "riskassets, format, extractor, model or calibration."),
        Column("version", "VARCHAR", "Its version or content hash."),
    ),
)
PUBLICATION = Table(
    "publication",
    "One row, about this file.",
    ("published_at",),
    (
        Column("published_at", "TIMESTAMP", "When it was published, in UTC."),
        Column("fingerprint", "VARCHAR", "Changes whenever the data does."),
    ),
)

# An area's tables are in its own module, which imports `columns` and not this one.
TABLES = (
    COMPANIES,
    FILINGS,
    RISK_FACTORS,
    SENTENCES,
    RISK_TYPES,
    KEYWORD_LISTS,
    THRESHOLDS,
    VERDICTS,
    RISK_MENTIONS,
    COMPANY_RISK_COUNTS,
    RISK_CHANGES,
    SIMILAR_FILINGS,
    TOPICS,
    FACTOR_TOPICS,
    EMERGING_RISKS,
    *VOLATILITY_TABLES,
    *CLASSIFIER_TABLES,
    INDUSTRY_GROUPS,
    CHECK_RESULTS,
    VERSIONS,
    PUBLICATION,
)
