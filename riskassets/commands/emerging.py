"""`riskassets emerging` and `riskassets draft-type`. Both only read the published file."""

import shlex
from pathlib import Path
from typing import TYPE_CHECKING

import click

from riskassets.commands.options import PATH, warehouse_option
from riskassets.discovery.methods import METHODS
from riskassets.errors import UserError

if TYPE_CHECKING:
    from riskassets.store.warehouse import Warehouse

_METHOD = click.Choice([method.name for method in METHODS])
_SENTENCES = """
    select text, coalesce(caption, '') as caption, cik, coalesce(topic_no = $topic, false) as in_topic,
           regexp_matches(text, $pattern) as has_word
    from sentences join (from factor_topics where method = $method) using (filing_id, factor_no)
    join risk_factors using (filing_id, factor_no) join filings using (filing_id) where role in ('caption', 'body')
    qualify row_number() over (partition by in_topic, has_word order by hash(filing_id, sentence_no)) <= 1000
    order by hash(filing_id, sentence_no)
"""


@click.command()
@click.option("--method", type=_METHOD, help="Whose topics to rank.  [default: bertopic, or any that was run]")
@click.option("--year", type=int, help="A filing year.  [default: the latest finished one]")
@click.option("--top", type=click.IntRange(1), default=5, show_default=True, help="How many to list.")
@warehouse_option
def emerging(warehouse: "Warehouse", method: str | None, year: int | None, top: int) -> None:
    """List the topics that spread across companies, and that the taxonomy covers badly."""
    from riskassets.commands.run import say
    from riskassets.explorer.pages import topics
    from riskassets.explorer.published import Published

    with Published(warehouse.database).reader() as db:
        methods = topics.methods(db)
        if (method := method or next(iter(methods), "bertopic")) not in methods:
            raise UserError(f"There are no topics yet; run `riskassets discover {method}` first")
        if not (years := topics.ranked_years(db, method)):
            raise UserError(f"Too little data: {topics.NOTHING_RANKED}")
        if (year := year or topics.default_year(years)) not in years:
            raise UserError(f"No topic of {method} grew in {year}; try --year {' or '.join(map(str, years))}")
        rows = topics.emerging(db, method, year, top)
    unfinished = " (unfinished)" if years[year]["unfinished"] else ""
    say(f"Emerging in {year}{unfinished}, by {method}, among {rows[0]['companies_compared']:,} companies:")
    for row in rows:
        nearest = f", most by {row['nearest_type']}" if row["nearest_type"] else ""
        say("")
        say(f"{row['rank']}. {row['label']} (topic {row['topic_no']})")
        companies = f"From {row['companies_before']:,} to {row['companies']:,} companies"
        say(f"   {companies}; {row['coverage']:.0%} covered{nearest}")
        say(f"   Words: {row['words']}")
        say(f"   First: {'; '.join(row['first_companies'])}")
        for caption in row["example_captions"]:
            say(f"   “{' '.join(caption.split())}”")
    say("")
    say(f"To make one a risk type: riskassets draft-type {method} {rows[0]['topic_no']}")


@click.command()
@click.argument("method", type=_METHOD, metavar="METHOD")
@click.argument("topic", type=click.IntRange(1, 2**31))
@click.option("--name", help="The type's name.  [default: from the topic's label]")
@click.option("--output", type=PATH, default=".", metavar="DIR", help="Where to write the draft.  [default: here]")
@warehouse_option
def draft_type(warehouse: "Warehouse", method: str, topic: int, name: str | None, output: Path) -> None:
    """Turn METHOD's topic number TOPIC into a draft risk type for `calibrate`."""
    import polars as pl
    import yaml

    from riskassets.atomic import write_atomically
    from riskassets.commands.run import say
    from riskassets.discovery import drafting
    from riskassets.explorer.pages import topics
    from riskassets.explorer.published import Published
    from riskassets.risks.taxonomy import type_name
    from riskassets.spreadsheet import as_csv

    with Published(warehouse.database).reader() as db:
        if not (found := topics.one_topic(db, method, topic)):
            raise UserError(f"{method} has no topic {topic}; `riskassets discover {method}` finds and lists them")
        name = type_name(found["label"].split(", ")[0] if name is None else name)[:80]
        if not name or db.row("from risk_types where risk_type = $name", name=name):
            raise UserError(f"{name!r} is {'already a risk type' if name else 'no name'}; give another with --name")
        captions = [row["caption"] for row in topics.examples(db, found, 2)]
        sentences = db.rows(_SENTENCES, method=method, topic=topic, pattern=drafting.word_pattern(found["words"]))
    if not any(row["in_topic"] for row in sentences):
        raise UserError(f"Too little data: topic {topic} of {method} has no risk factors")
    taxonomy, verdicts = output / f"{name}.yaml", output / f"{name}-verdicts.csv"
    if existing := next((path for path in (taxonomy, verdicts) if path.exists()), None):
        raise UserError(f"{existing} is there already, and may hold your edits; give another --name or --output")
    draft = [{"type": name, "definition": drafting.definition(found["description"], found["words"], captions)}]
    write_atomically(taxonomy, yaml.safe_dump(draft, allow_unicode=True, sort_keys=False).encode())
    write_atomically(verdicts, as_csv(drafting.to_judge(pl.DataFrame(sentences), name).to_dicts()))
    command = ["riskassets", "calibrate", "--warehouse", str(warehouse.root), "--taxonomy", str(taxonomy)]
    say(f"Drafted {name}. Edit its definition in {taxonomy}, and with an LLM run:")
    say(f"  {shlex.join(command)}")
    say(f"Without one, write yes or no beside each sentence of {verdicts}, and run:")
    say(f"  {shlex.join([*command, '--verdicts', str(verdicts)])}")
