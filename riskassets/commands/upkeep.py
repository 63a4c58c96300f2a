"""`riskassets rebuild`, `rollback` and `dagster-config`."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from riskassets.commands.options import scheduler_option, warehouse_option
from riskassets.errors import UserError

if TYPE_CHECKING:
    from riskassets.store.warehouse import Warehouse


@click.command()
@scheduler_option
@warehouse_option
def rebuild(warehouse: "Warehouse", scheduler: str | None) -> None:
    """Check every stored shard, redo what is damaged or out of date, and publish.

    Run it after an upgrade. It works from the stored copies and verdicts, and reads no source and no LLM.
    """
    from riskassets.commands.run import bring_up_to_date, say, use_cluster

    if not (warehouse.library.years() or warehouse.calibrations.needs_relearning()):
        raise UserError(f"{warehouse.root} holds no filings; `riskassets run` reads some")
    use_cluster(warehouse, scheduler)
    for path in warehouse.discard_damaged(thorough=True):
        say(f"Damaged: {path}", err=True)
    bring_up_to_date(warehouse)


@click.command()
@warehouse_option
def rollback(warehouse: "Warehouse") -> None:
    """Serve the previous publish, until the data changes again. The same command undoes it."""
    from riskassets.commands.run import say
    from riskassets.store.publish import is_rolled_back, roll_back

    roll_back(warehouse)
    say(f"{warehouse.database} is {'now the previous' if is_rolled_back(warehouse) else 'again the latest'} publish.")


@click.command()
def dagster_config() -> None:
    """Print the dagster.yaml to put in DAGSTER_HOME."""
    click.echo((Path(__file__).parents[1] / "dagster.yaml").read_text(), nl=False)
