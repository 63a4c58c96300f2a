"""Regex, an LLM and BART-MNLI as ways to assign texts to topics, on FABSA's customer reviews, labelled by its authors.

    python benchmarks/assigning.py fabsa.csv.gz [--texts 500] [--topics 12]

The LLM is that of RISKASSETS_LLM_MODEL, and nothing is cached. A topic is an aspect, whatever its sentiment, and is
given by its name alone. CPU time is this process's: it leaves out the LLM's server.
"""

import argparse
import time
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import polars as pl

from riskassets.discovery import assigning
from riskassets.discovery.comparing import compare, read_labelled
from riskassets.discovery.named import Topic
from riskassets.discovery.shape import Tools
from riskassets.llm import LLM, Endpoint
from riskassets.risks.model import shipped_model
from riskassets.risks.taxonomy import shipped_taxonomy
from riskassets.steps.workers import progress

BART, EXCERPT = "facebook/bart-large-mnli", 800


def write_labelled(reviews: Path, topics: int, file: Path) -> int:
    aspect = pl.element().str.strip_chars(".").str.replace_all("-", " ")
    table = pl.read_csv(reviews).select("text", pl.col("labels").str.extract_all(r"\.[a-z-]+\.").list.eval(aspect))
    common = table["labels"].explode().drop_nulls().value_counts(sort=True)["labels"].head(topics).to_list()
    table.with_columns(pl.col("labels").list.filter(pl.element().is_in(common)).list.join(";")).write_csv(file)
    return len(table)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("reviews", type=Path)
    parser.add_argument("--texts", type=int, default=500)
    parser.add_argument("--topics", type=int, default=12, help="The most common ones.")
    given = parser.parse_args()
    if not (endpoint := Endpoint.from_environment()):
        parser.error("name an LLM in RISKASSETS_LLM_MODEL")
    with TemporaryDirectory() as folder, pl.Config(tbl_rows=-1, tbl_cols=-1, tbl_width_chars=200):
        count = write_labelled(given.reviews, given.topics, file := Path(folder) / "labelled.csv")
        llm = LLM(endpoint, Path(folder) / "cache.sqlite")
        tools = Tools(0, llm, shipped_taxonomy(), progress)
        few, pool, every = (read_labelled(file, shipped_model(), size, 0) for size in (given.texts, 1000, count))
        assigning.entailment_model(BART)
        started = time.perf_counter()
        topics = assigning.with_keywords([Topic(name) for name in few.names], pool.texts, tools)
        print(f"Keywords took {llm.usage.tokens:,} tokens and {time.perf_counter() - started:.0f} s:")
        print(*(f"  {topic.name}: {', '.join(topic.keywords)}" for topic in topics), sep="\n")
        ways = {
            "regex": assigning.by_regex,
            "llm": partial(assigning.by_llm, tools=tools, excerpt=EXCERPT),
            "bart": partial(assigning.by_entailment, tools=tools, excerpt=EXCERPT, model=BART),
        }
        print(*compare({"regex": ways["regex"]}, topics, every, llm), sep="\n", flush=True)
        print(*compare(ways, topics, few, llm), sep="\n")


if __name__ == "__main__":
    main()
