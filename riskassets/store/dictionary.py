"""The data dictionary: `python -m riskassets.store.dictionary > docs/data-dictionary.md`."""

from riskassets.store.schema import TABLES
from riskassets.store.views import VIEWS


def data_dictionary() -> str:
    lines = [
        "# Data dictionary",
        "",
        "The tables and views of `riskassets.duckdb`. The same text is in the file, as the `COMMENT` of each.",
        "`python -m riskassets.store.dictionary` generates this page from the schema.",
    ]
    for table in (*TABLES, *VIEWS):
        key = ", ".join(f"`{name}`" for name in table.key)
        lines += ["", f"## {table.name}{' (view)' * (table in VIEWS)}", "", f"{table.description} Key: {key}.", ""]
        lines += ["| Column | Type | Meaning |", "|---|---|---|"]
        lines += [f"| `{column.name}` | {column.type} | {column.description} |" for column in table.columns]
    return "\n".join(lines)


if __name__ == "__main__":
    print(data_dictionary())
