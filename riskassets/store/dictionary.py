"""The data dictionary: `python -m riskassets.store.dictionary > docs/data-dictionary.md`."""

from riskassets.store.schema import TABLES


def data_dictionary() -> str:
    lines = [
        "# Data dictionary",
        "",
        "The tables of `riskassets.duckdb`. The same text is in the file, as each table's and column's `COMMENT`.",
        "`python -m riskassets.store.dictionary` generates this page from the schema.",
    ]
    for table in TABLES:
        key = ", ".join(f"`{name}`" for name in table.key)
        lines += ["", f"## {table.name}", "", f"{table.description} Key: {key}.", ""]
        lines += ["| Column | Type | Meaning |", "|---|---|---|"]
        lines += [f"| `{column.name}` | {column.type} | {column.description} |" for column in table.columns]
    return "\n".join(lines)


if __name__ == "__main__":
    print(data_dictionary())
