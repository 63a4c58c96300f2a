"""The published tables of `riskassets signals`."""

from riskassets.store.columns import CIK, FILING_ID, FILING_YEAR, SENTENCE_NO, Column, Table

WINDOW_STATUSES = ("complete", "incomplete", "undated", "unmatched", "ambiguous")
_RANK = Column("rank", "INTEGER", "From 1, the highest.", required=True, between=(1, None))

VOLATILITY_RANKS = Table(
    "volatility_ranks",
    "Each counted filing that was read, ranked by the volatility to expect of its shares in the following year.",
    ("filing_id",),
    (
        FILING_ID,
        Column(
            "score",
            "DOUBLE",
            "A blend of text_score and price_score, or the one that it has. Roughly the log of its volatility over the "
            "median share's.",
        ),
        Column("text_score", "DOUBLE", "From the filing's text alone; null until ten earlier windows have ended."),
        Column("price_score", "DOUBLE", "From prices before the filing date; null without a quarter of them."),
        Column(
            "percentile",
            "DOUBLE",
            "Of score, from 0 to 100, the most volatile, among the filings of the 365 days up to its own.",
            between=(0, 100),
        ),
        Column("ranked_among", "INTEGER", "How many filings those are."),
        Column(
            "realized_volatility",
            "DOUBLE",
            "The annualised standard deviation of daily log returns over the 252 trading days after the filing date.",
        ),
        Column("trailing_volatility", "DOUBLE", "The same over the 252 trading days before it."),
        Column(
            "out_of_sample",
            "BOOLEAN",
            "True if it has a score, which then rests on earlier prices alone. Nothing is scored in sample.",
            required=True,
        ),
        Column(
            "window_status",
            "VARCHAR",
            "complete: it has a realized_volatility. incomplete: prices are missing. undated: its filing date is "
            "unknown. unmatched, ambiguous: no prices are known to be its company's.",
            required=True,
            values=WINDOW_STATUSES,
        ),
        Column("window_detail", "VARCHAR", "The cause of that status."),
        Column("ranker", "VARCHAR", "What gave text_score: tfidf or hive.", required=True),
        Column("trained_before", "DATE", "That ranker saw no price of this day or later."),
        Column("trained_on", "INTEGER", "How many filings it learned from."),
        Column("seen_in_training", "BOOLEAN", "Whether one was the company's own. If not, text_score is far rougher."),
    ),
)
VOLATILITY_WORDS = Table(
    "volatility_words",
    "The words that weigh most in each text_score, less stop words.",
    ("filing_id", "rank"),
    (
        FILING_ID,
        _RANK,
        Column("word", "VARCHAR", "The word, in lower case.", required=True),
        Column("weight", "FLOAT", "tfidf: what it adds to text_score. hive: its attention beyond an even share."),
    ),
)
VOLATILITY_SENTENCES = Table(
    "volatility_sentences",
    "The weight of each caption and body sentence in its filing's text_score.",
    ("filing_id", "sentence_no"),
    (
        FILING_ID,
        SENTENCE_NO,
        Column("weight", "FLOAT", "tfidf: what it adds to text_score. hive: its attention; a filing's add up to 1."),
    ),
)
VOLATILITY_NEIGHBOURS = Table(
    "volatility_neighbours",
    "Each filing's five nearest by the ranker's document vector, among other companies' of the 365 days up to its own.",
    ("filing_id", "rank"),
    (
        FILING_ID,
        _RANK,
        Column("similar_filing_id", "VARCHAR", "The other company's filing.", required=True),
        Column("similarity", "FLOAT", "The cosine of their vectors.", required=True, between=(-1, 1)),
    ),
)
VOLATILITY_RANKERS = Table(
    "volatility_rankers",
    "How well each ranker foretold realized_volatility, on the filings that all of them scored, if ten or more.",
    ("filing_year", "companies", "ranker"),
    (
        FILING_YEAR,
        Column("companies", "VARCHAR", "all, or those unseen in training.", required=True, values=("all", "unseen")),
        Column("ranker", "VARCHAR", "score, price_score or trailing_volatility; or tfidf, hive or counts, from text."),
        Column("filings", "INTEGER", "How many filings it is judged on."),
        Column("spearman", "DOUBLE", "The rank correlation.", required=True),
        Column("low", "DOUBLE", "The low end of its 95% interval."),
        Column("high", "DOUBLE", "The high end of its 95% interval."),
    ),
)
PRICES = Table(
    "prices",
    "The user's daily prices, for the companies that they were matched to.",
    ("cik", "date"),
    (
        CIK,
        Column("date", "DATE", "The trading day.", required=True),
        Column("adj_close", "FLOAT", "The close, adjusted for splits and dividends.", required=True),
        *(Column(name, "FLOAT", f"The {name}, adjusted alike, if given.") for name in ("open", "high", "low")),
    ),
)

VOLATILITY_TABLES = (
    VOLATILITY_RANKS,
    VOLATILITY_WORDS,
    VOLATILITY_SENTENCES,
    VOLATILITY_NEIGHBOURS,
    VOLATILITY_RANKERS,
    PRICES,
)
