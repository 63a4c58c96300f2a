"""`riskassets discover`: a command for each method. Each imports its work when it runs."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from riskassets.commands.options import warehouse_option
from riskassets.discovery.methods import METHODS, SHARED_OPTIONS, Method, option

if TYPE_CHECKING:
    from riskassets.store.warehouse import Warehouse

_SPENDING = (
    option("--budget", click.IntRange(1), None, "Stop before using more tokens.  [default: 5000000]"),
    option("--estimate", bool, False, "Only say how many calls and tokens it would take."),
)
_LLM_OPTIONS = {
    "unused": (),
    "optional": (*_SPENDING, option("--no-llm", bool, False, "Ask no LLM, even if one is set up.")),
    "needed": _SPENDING,
}


@click.group(subcommand_metavar="METHOD [OPTIONS]")
def discover() -> None:
    """Find topics in the warehouse's risk factors, or in any CSV of texts."""


def _run(
    method: Method,
    warehouse: "Warehouse",
    budget: int | None = None,
    estimate: bool = False,
    no_llm: bool = False,
    **settings: Any,
) -> None:
    from riskassets.commands.run import launch, say
    from riskassets.llm import DEFAULT_BUDGET, Endpoint, Usage
    from riskassets.steps import discovering

    budget = budget or DEFAULT_BUDGET
    has_llm = method.llm != "unused" and not no_llm and bool(Endpoint.from_environment())
    discovering.require_llm(method, has_llm or estimate)
    if has_llm or estimate:
        say(discovering.estimate(warehouse, method, settings).as_estimate(budget))
    if estimate:
        return
    config = {name: str(value) if isinstance(value, Path) else value for name, value in settings.items()}
    llm = {"enabled": has_llm, "budget": budget}
    made = launch(method.job, warehouse, None, llm=llm, **{method.asset: config})[method.asset]
    say(f"Found {made['dagster/row_count']:,} topics in {made['texts']:,} texts; {made['outliers']:,} are in none.")
    for topic in made["largest"]:
        say(f"{topic['topic_no']:>5}  {topic['label']} ({topic['size']:,})")
    for line in made["notes"]:
        say(line)
    if has_llm:
        say(Usage.from_metadata(made).as_spent())
    say(f"Results: {made['path']}")
    if not settings["texts"]:
        launch("publish", warehouse)
        say(f"Published: {warehouse.database}")
        say(f"Next: riskassets emerging --method {method.name}")


def _command(method: Method) -> click.Command:
    @click.command(
        method.name, help=method.summary, params=[*method.options, *SHARED_OPTIONS, *_LLM_OPTIONS[method.llm]]
    )
    @warehouse_option
    def command(**settings: Any) -> None:
        _run(method, **settings)

    return command


for _method in METHODS:
    discover.add_command(_command(_method))
