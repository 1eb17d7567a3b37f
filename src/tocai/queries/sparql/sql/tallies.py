"""Counting segments from the archive's running totals, where a query asks nothing else of them."""

import re
from dataclasses import replace

from tocai.queries.sparql.sql.relations import SqlBindings, SqlRelation
from tocai.queries.sparql.sql.values import SqlValue, cast

_TALLIED = {"description", "kind", "origin", "colour", "label"}
# The tallies do not tell an empty label from none, so those few segments are counted one by one.
_EMPTY_LABELS = "SELECT {0}kind, origin, colour, label, 1 FROM segments WHERE label = ''"


def from_tallies(relation: SqlRelation, columns: SqlBindings) -> tuple[SqlRelation, SqlBindings]:
    """The same groups from the tallies or, if those cannot give them, what was given."""
    if not relation.sources or any(source.on for source in relation.sources):
        return relation, columns
    first, *others = sorted(relation.sources, key=lambda source: source.table != "segments")
    if first.table != "segments" or any(source.table != "descriptions" for source in others):
        return relation, columns
    alias = first.alias
    counts = {"COUNT(*)", f"COUNT({alias}.key)", *([] if others else [f"COUNT(DISTINCT {alias}.key)"])}
    hints = f"@all({alias}.key)", f"@own[{alias}.key"
    conditions = [each for each in relation.conditions if not each.startswith(hints)]
    rest = [value.sql for value in columns.values() if value.sql not in counts]
    used = re.findall(rf'\b{alias}\."?(\w+)', " ".join(conditions + rest))
    if not _TALLIED.issuperset(used) or any("(" in sql for sql in rest):  # such as another aggregate
        return relation, columns
    if "label" in used and f'{alias}."label" IS NOT NULL' not in conditions:
        return relation, columns
    total = SqlValue("integer", cast(f"COALESCE(SUM({alias}.count), 0)", "integer"))
    summed = {name: total if value.sql in counts else value for name, value in columns.items()}
    return SqlRelation([replace(first, table=_table(set(used))), *others], conditions), summed


def _table(used: set[str]) -> str:
    own, table = ("description, ", "tallies") if "description" in used else ("", "totals")
    counted = f"SELECT {own}kind, origin, NULLIF(colour, '') AS colour, label, count FROM {table}"
    if "label" in used:
        counted += f" WHERE label != '' UNION ALL {_EMPTY_LABELS.format(own)}"
    return f"({counted})"
