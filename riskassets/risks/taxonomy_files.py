"""The entries of a taxonomy file: a CSV or TSV table, or YAML."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import yaml

from riskassets.errors import UserError
from riskassets.spreadsheet import read_table, read_text

MAX_YAML_CHARACTERS = 1_000_000
MAX_NESTING = 8
# Each field's names. The second is the warehouse's, so that an export of `risk_types` can be given back.
_COLUMNS = {
    "name": ("type", "risk_type"),
    "risk_class": ("class", "risk_class"),
    "family": ("family", "risk_family"),
    "definition": ("definition", "description"),
}
_NAMES = [name for names in _COLUMNS.values() for name in names]


class Entry(NamedTuple):
    line: int
    name: str
    risk_class: str
    family: str
    definition: str


def read_entries(path: Path) -> Iterator[Entry]:
    if path.suffix.lower() in (".yaml", ".yml"):
        return _yaml_entries(path)
    rows = read_table(path, required=(), optional=_NAMES)
    entries = [_entry(row.line, row.cells) for row in rows]
    # Names alone are a taxonomy, but not beside a column that may hold their definitions.
    if not any(entry.definition for entry in entries) and any(row.has_other_cells for row in rows):
        raise UserError(f"{path} has no column named definition; rename one, or keep only class, family and type")
    return iter(entries)


def _entry(line: int, cells: dict[str, str]) -> Entry:
    fields = (next(filter(None, map(cells.get, names)), "") for names in _COLUMNS.values())
    return Entry(line, *(" ".join(field.split()) for field in fields))


def _yaml_entries(path: Path) -> Iterator[Entry]:
    """Types are `name: definition`, bare names in a list, or records of the table's columns.

    One level above them is their family, and two are class and family.
    """

    def walk(node: yaml.Node, above: list[str], depth: int) -> Iterator[Entry]:
        line = node.start_mark.line + 1
        if len(above) > 2 or depth > MAX_NESTING:
            raise UserError(f"{path}, line {line}: a taxonomy has at most three levels: class, family and type")
        groups = dict(zip(("family", "class"), reversed(above), strict=False))
        if isinstance(node, yaml.ScalarNode):
            yield _entry(line, groups | {"type": node.value})
        elif isinstance(node, yaml.SequenceNode):
            for item in node.value:
                yield from walk(item, above, depth + 1)
        elif not all(isinstance(key, yaml.ScalarNode) for key, _ in node.value):
            raise UserError(f"{path}, line {line}: a name must be plain text")
        elif (record := _record(node)) is not None:
            yield _entry(line, groups | record)
        else:
            for key, value in node.value:
                line, named = key.start_mark.line + 1, groups | {"type": key.value}
                if isinstance(value, yaml.ScalarNode):
                    yield _entry(line, named | {"definition": value.value})
                elif (record := _record(value)) is not None:
                    yield _entry(line, named | record)
                else:
                    is_wrapper = not depth and key.value.lower() in ("types", "risk_types", "taxonomy")
                    yield from walk(value, above if is_wrapper else [*above, key.value], depth + 1)

    if len(text := read_text(path)) > MAX_YAML_CHARACTERS:
        raise UserError(f"{path} is longer than the limit of {MAX_YAML_CHARACTERS:,} characters")
    try:
        # Nodes keep their lines and their repeated keys, and nothing is ever constructed from them.
        root = yaml.compose(text.replace("\N{NO-BREAK SPACE}", " "), yaml.BaseLoader)
    except (yaml.YAMLError, RecursionError) as error:
        raise UserError(f"{path} is not YAML: {' '.join(str(error).split())[:200]}") from error
    return walk(root, [], 0) if root else iter(())


def _record(node: yaml.Node) -> dict[str, str] | None:
    """The fields of a mapping that describes one type."""
    if not isinstance(node, yaml.MappingNode):
        return None
    fields = {str(key.value).lower(): value.value for key, value in node.value if isinstance(value, yaml.ScalarNode)}
    if "name" in fields:
        fields.setdefault("type", fields.pop("name"))
    return fields if fields.keys() & _NAMES else None
