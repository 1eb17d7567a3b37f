"""Sheets to add, and what a person does to an exported one."""

import csv
import io
from pathlib import Path

HERE = Path(__file__).parent
HOLDINGS = (HERE / "inventory.csv").read_text()


def saved(folder, text, name="holdings.csv"):
    path = folder / name
    path.write_text(text, encoding="utf-8", newline="")
    return path


def notices(outcomes):
    return "\n".join(notice for outcome in outcomes for notice in outcome.notices)


def rows_of(data):
    return {row["id"]: row for row in csv.DictReader(io.StringIO(data.decode("utf-8-sig"), newline=""))}


def edited(path, data, **changes):
    """Save an export with, for each id, these cells changed."""
    rows = [row | changes.get(id.replace("-", "_"), {}) for id, row in rows_of(data).items()]
    with path.open("w", encoding="utf-8", newline="") as stream:
        writer = csv.DictWriter(stream, list({name: None for row in rows for name in row}))
        writer.writeheader()
        writer.writerows(rows)
    return path
