"""Great Expectations suites, made from the published tables' schemas."""

from functools import cache
from typing import Any

import polars as pl

from riskassets.store.schema import Table


@cache
def _batch_definition() -> Any:
    import great_expectations as gx  # two seconds, so not with the definitions
    from great_expectations.data_context.types.base import ProgressBarsConfig

    context = gx.get_context(mode="ephemeral")
    context.variables.progress_bars = ProgressBarsConfig(globally=False)
    asset = context.data_sources.add_pandas("warehouse").add_dataframe_asset("table")
    return asset.add_batch_definition_whole_dataframe("year")


def unmet_expectations(table: Table, rows: pl.LazyFrame) -> list[str]:
    """What `rows` break of the table's key, required columns, allowed values and ranges."""
    import great_expectations as gx
    from great_expectations import expectations as expect

    if missing := set(table.names) - set(rows.collect_schema()):
        return [f"it lacks the columns {', '.join(sorted(missing))}"]
    ruled = [column for column in table.columns if column.required or column.values or column.between]
    suite: list[Any] = [expect.ExpectColumnValuesToBeUnique(column="key")]
    for column in ruled:
        if column.required:
            suite.append(expect.ExpectColumnValuesToNotBeNull(column=column.name))
        if column.values:
            suite.append(expect.ExpectColumnDistinctValuesToBeInSet(column=column.name, value_set=[*column.values]))
        if column.between:
            low, high = column.between
            suite.append(expect.ExpectColumnValuesToBeBetween(column=column.name, min_value=low, max_value=high))
    # Only pandas batches work. Free text stays behind, other text goes as categories and the key as one number,
    # which holds a year's millions of rows in little memory.
    frame = rows.select(
        *(pl.col(c.name).cast(pl.Categorical) if c.type == "VARCHAR" else pl.col(c.name) for c in ruled),
        key=pl.struct(table.key).hash(),
    ).collect(engine="streaming")
    if frame.is_empty():
        return []
    batch = _batch_definition().get_batch({"dataframe": frame.to_pandas()})
    results = batch.validate(gx.ExpectationSuite(table.name, suite), result_format="BOOLEAN_ONLY").results
    failed = (result.expectation_config for result in results if not result.success)
    return [f"{config.type}({config.kwargs['column']})" for config in failed]
