"""The published tables of the sentiment and risk2vec models."""

from riskassets.store.columns import FACTOR_NO, FILING_ID, FRACTION, Column, Table

TRAINED_MODELS = Table(
    "trained_models",
    "Each model of `riskassets train`, and how it did on texts of its file whose labels it had not seen.",
    ("model",),
    (
        Column("model", "VARCHAR", "sentiment or risk2vec.", required=True, values=("sentiment", "risk2vec")),
        Column("trained_at", "TIMESTAMP", "When it was trained, in UTC.", required=True),
        Column("data", "VARCHAR", "The name of the file of labels.", required=True),
        Column("texts", "INTEGER", "The different labelled texts in that file.", required=True),
        Column("classes", "VARCHAR[]", "Its labels; empty if it gives a score."),
        Column("settings", "VARCHAR", "How it was trained, as JSON.", required=True),
        Column("tested", "INTEGER", "The texts behind the next three columns; 0 if there were too few.", required=True),
        Column("accuracy", "DOUBLE", "The share of them that it labelled rightly.", between=FRACTION),
        Column("macro_f1", "DOUBLE", "The mean of the classes' F1.", between=FRACTION),
        Column("mse", "DOUBLE", "The mean squared error of a score."),
    ),
)
FACTOR_TONES = Table(
    "factor_tones",
    "The sentiment model's reading of each risk factor of a counted filing. One that it has not read has no row.",
    ("filing_id", "factor_no"),
    (
        FILING_ID,
        FACTOR_NO,
        Column("text", "VARCHAR", "What it read: the caption, or else the first sentence.", required=True),
        Column("label", "VARCHAR", "The likeliest class; null if the model gives a score."),
        Column(
            "tone",
            "DOUBLE",
            "The probability of positive less that of negative, or the model's score. Null if its classes are others.",
        ),
        Column("attention", "UTINYINT[]", "For each word between spaces, the last layer's attention to it, up to 100."),
    ),
)
RISK2VEC_DOCUMENTS = Table(
    "risk2vec_documents",
    "The map of the texts that risk2vec was trained on: their vectors' first two principal components.",
    ("document_no",),
    (
        Column("document_no", "INTEGER", "Its place among the file's different texts, from 1.", required=True),
        Column("excerpt", "VARCHAR", "How it begins.", required=True),
        Column("label", "VARCHAR", "Its label in the file.", required=True),
        Column("predicted", "VARCHAR", "The label from a classifier that had not learned from it; null if untested."),
        Column("x", "DOUBLE", "The first component.", required=True),
        Column("y", "DOUBLE", "The second component.", required=True),
    ),
)
NEAREST_WORDS = Table(
    "nearest_words",
    "The nearest words to each word that risk2vec has a vector for.",
    ("word", "rank"),
    (
        Column("word", "VARCHAR", "A word, in lower case.", required=True),
        Column("rank", "INTEGER", "The neighbour's place, from 1.", required=True),
        Column("neighbour", "VARCHAR", "A word that is used like it, or near it.", required=True),
        Column("similarity", "DOUBLE", "The cosine of their vectors.", required=True),
    ),
)
CLASSIFIER_TABLES = (TRAINED_MODELS, FACTOR_TONES, RISK2VEC_DOCUMENTS, NEAREST_WORDS)
