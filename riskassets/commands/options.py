"""Options that several commands share."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

import click

if TYPE_CHECKING:
    from riskassets.store.warehouse import Warehouse

PATH = click.Path(path_type=Path)


scheduler_option = click.option(
    "--scheduler", envvar="RISKASSETS_SCHEDULER", metavar="ADDRESS", help="Spread the work over this Dask cluster."
)


def warehouse_option(command: Callable[..., None]) -> Callable[..., None]:
    def opened(_context: click.Context, _option: click.Parameter, folder: Path) -> "Warehouse":
        from riskassets.store.warehouse import Warehouse

        return Warehouse(folder)

    return click.option(
        "--warehouse",
        type=PATH,
        default="warehouse",
        envvar="RISKASSETS_WAREHOUSE",
        callback=opened,
        metavar="DIR",
        show_default=True,
        help="The warehouse folder.",
    )(command)
