import polars as pl

from riskassets.filings import CATALOGUE_SCHEMA


def run(library):
    """Sync as the command line does. Returns how many filings were added."""
    return sum(library.sync(year).added for year in library.survey().years)


def everything(library):
    return pl.concat([pl.DataFrame(schema=CATALOGUE_SCHEMA), *map(library.catalogue, library.years())])


def stored_copies(warehouse):
    return sorted(path.stem for path in warehouse.rglob("*.zst"))
