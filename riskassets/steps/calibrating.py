"""The calibration's assets that read the corpus: keyword lists, an LLM's verdicts, thresholds and merge proposals."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np
import polars as pl
from threadpoolctl import threadpool_limits

from riskassets.errors import UserError
from riskassets.llm import LLM
from riskassets.risks.asking import gather_verdicts
from riskassets.risks.calibration import Calibration, shipped_calibration
from riskassets.risks.context import no_context
from riskassets.risks.keywords import KEYWORDS_SCHEMA, keyword_scores, keywords_from_verdicts, list_embeddings
from riskassets.risks.merging import propose_merges
from riskassets.risks.model import Model
from riskassets.risks.questions import EXAMPLES, Questions
from riskassets.risks.user_types import UNVERIFIED, can_teach, learn_type
from riskassets.risks.verdicts import ASKED_SCHEMA, USED_SCHEMA, Evidence
from riskassets.steps.calibration_plan import LISTS_SCHEMA, Plan
from riskassets.steps.workers import progress
from riskassets.store.calibrations import Calibrations
from riskassets.store.corpus import Corpus
from riskassets.store.snapshots import content_key

CORRELATED_SENTENCES = 30_000


def _one_by_one(names: Sequence[str], label: str) -> Iterator[str]:
    # These matrices are small: more threads only wait for each other, and round differently.
    with threadpool_limits(1, "blas"), progress(label, "type") as advance:
        for done, name in enumerate(names):
            advance(done, len(names))
            yield name


def _to_ask(plan: Plan, corpus: Corpus, llm: LLM | None) -> list[str]:
    if llm and plan.to_ask and corpus.filings.is_empty():
        raise UserError("The warehouse has no sentences to ask the LLM about; `riskassets run` reads some")
    return plan.to_ask if llm else []


def _weighted(name: str, weights: dict[str, float]) -> pl.DataFrame:
    return pl.DataFrame([(name, *pair) for pair in weights.items()], KEYWORDS_SCHEMA, orient="row")


def _list_of(plan: Plan, name: str) -> pl.DataFrame:
    keywords = plan.keyword_lists.filter(risk_type=name, definition=plan.definitions[name])
    if keywords.is_empty():
        raise UserError("keyword_lists is missing or out of date; materialize it first")
    return keywords


def keyword_lists(plan: Plan, corpus: Corpus, llm: LLM | None) -> pl.DataFrame:
    """A type's list is the shipped one, the LLM's, or drawn from a person's verdicts."""
    to_ask, lists = _to_ask(plan, corpus, llm), []
    earlier = plan.still_defined(plan.keyword_lists).filter(pl.col("written_by").str.starts_with("LLM"))
    for name in _one_by_one(list(plan.definitions), "keyword lists"):
        if name in plan.trained:
            keywords, author = shipped_calibration().keyword_lists.filter(risk_type=name), "shipped"
        elif name in earlier["risk_type"]:
            keywords, author = (kept := earlier.filter(risk_type=name)), kept["written_by"][0]
        elif llm and name in to_ask:
            keywords, author = _written_and_refined(plan.questions(name), corpus, llm), f"LLM {llm.endpoint.model}"
        else:
            given = plan.verdicts_on(name)
            answers, verifies = given["verdict"].to_numpy().astype(np.int8)[:, None], given["verifies"].to_numpy()
            evidence = Evidence(given["text"].to_list(), no_context(len(given)), answers, verifies, [])
            keywords, author = keywords_from_verdicts(plan.types.filter(risk_type=name), evidence), "verdicts"
        lists.append(keywords.with_columns(definition=pl.lit(plan.definitions[name]), written_by=pl.lit(author)))
    return pl.concat(lists).select(*LISTS_SCHEMA)


def _written_and_refined(questions: Questions, corpus: Corpus, llm: LLM) -> pl.DataFrame:
    draft, pool = questions.keywords(llm), corpus.pool
    scores = pool.inputs(list_embeddings(_weighted(questions.name, draft), corpus.model)).scores
    rows = np.flatnonzero(~pool.held_out)
    examples = pool.sentences["text"][rows[np.argsort(-scores[rows], kind="stable")[:EXAMPLES]]].to_list()
    return _weighted(questions.name, questions.keywords(llm, list(draft)[1:], examples))


def llm_verdicts(plan: Plan, corpus: Corpus, llm: LLM | None, count: int) -> pl.DataFrame:
    """Earlier verdicts that still hold, and up to `count` new ones on each type that lacks them."""
    parts = [plan.still_defined(plan.llm_verdicts)]
    for name in _one_by_one(_to_ask(plan, corpus, llm), "verdicts"):
        assert llm
        questions, given, pool = plan.questions(name), plan.verdicts_on(name), corpus.pool
        questions.check_says_no(llm)
        vector = list_embeddings(keywords := _list_of(plan, name), plan.model)
        known = corpus.judged(given).inputs(vector), given["verdict"].to_numpy()
        asked = gather_verdicts(pool, pool.inputs(vector), keywords, partial(questions.verdicts, llm), known, count)
        if not any(part["verdict"].any() for part in [asked, *parts]):
            questions.check_says_yes(llm)
        source = {"risk_type": name, "definition": plan.definitions[name], "given_by": f"LLM {llm.endpoint.model}"}
        parts.append(asked.with_columns(**{key: pl.lit(value) for key, value in source.items()}).select(*ASKED_SCHEMA))
    return pl.concat(parts)


def thresholds(plan: Plan, corpus: Corpus, calibrations: Calibrations) -> tuple[Calibration, pl.DataFrame]:
    """The calibration, and the verdicts that it used.

    Each type is learned apart, and only when its own inputs have changed: a new type or year changes no other.
    """
    shipped = shipped_calibration()
    current = shipped if calibrations.needs_relearning() else calibrations.current()
    shipped_rows = {row["risk_type"]: row for row in shipped.table.to_dicts() if row["risk_type"] in plan.trained}
    earlier = {row["learned_from"]: row for row in current.table.to_dicts()}
    rows, used, to_learn = dict(shipped_rows), [pl.DataFrame(schema=USED_SCHEMA)], {}
    earlier_verdicts = calibrations.verdicts(current)
    for name, definition in plan.definitions.items():
        verdicts, keywords = plan.verdicts_on(name), _list_of(plan, name)
        if name in plan.trained and not can_teach(verdicts):
            continue
        start = shipped.version if name in plan.trained else plan.model.version
        key = content_key(definition, start, keywords.write_ndjson(), verdicts.write_ndjson())
        if key in earlier:
            rows[name] = earlier[key]
            used.append(earlier_verdicts.filter(risk_type=name))
        else:
            to_learn[name] = key, verdicts, keywords
    if to_learn:
        everything = pl.concat(verdicts for _, verdicts, _ in to_learn.values())
        judged = corpus.judged(everything)
    for name in _one_by_one(list(to_learn), "thresholds"):
        key, verdicts, keywords = to_learn[name]
        column = plan.model.types.index(name) if name in plan.trained else None
        vector = list_embeddings(keywords, plan.model)
        own = judged.take(np.flatnonzero((everything["risk_type"] == name).to_numpy())).inputs(vector, column)
        around = corpus.pool.inputs(vector, column) if can_teach(verdicts) else own
        row, verdicts = learn_type(verdicts, own, around, keywords, shipped_rows.get(name))
        if name not in plan.trained or row["verified_by"] != UNVERIFIED:
            listed = keywords.select("keyword", "weight").to_dicts()
            rows[name] = row | _of_model(plan.model) | {"keywords": listed, "learned_from": key}
            used.append(verdicts.select(*USED_SCHEMA))
    in_order = [rows[one["risk_type"]] | one for one in plan.types.to_dicts()]
    schema = shipped.table.schema | {"head": pl.Array(pl.Float32, len(in_order[0]["head"]))}
    return Calibration(pl.DataFrame(in_order, schema)), pl.concat(used)


def _of_model(model: Model) -> dict[str, Any]:
    return {"model": model.version, "embedding_model": model.name, "probe": list(model.probe) or None}


def merge_proposals(plan: Plan, calibration: Calibration, corpus: Corpus) -> pl.DataFrame:
    scores = np.empty((0, len(calibration.types)), np.int8)
    if set(calibration.types) - set(plan.fixed):
        embeddings = corpus.pool.embeddings[:: len(corpus.pool) // CORRELATED_SENTENCES + 1]
        scores = keyword_scores(embeddings, list_embeddings(calibration.keyword_lists, calibration.model))
    return propose_merges(calibration.types, scores, plan.fixed)
