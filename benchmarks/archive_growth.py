"""What an archive's size costs: adding, listing and searching at 1,000 programmes beside 10 or none.

`python -m benchmarks.archive_growth`
"""

import random
import shutil
import statistics
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
from sqlalchemy import select

from benchmarks import corpus
from benchmarks.harness import TOCAI, call, print_table, race, run
from tocai.api.ingest.batch import add_data
from tocai.archive.database import FILE_NAME, create_tables, insert_rows
from tocai.archive.keys import KEY_SPAN
from tocai.archive.store import Store
from tocai.archive.tables import looks, segments
from tocai.mapping.document import Document
from tocai.model.likeness import PACKED_SIZE
from tocai.queries.search.engine import SearchQuery, search

ADDS = 20
SEARCHES = {
    "first page, with facets": lambda chance: SearchQuery(facets=True),
    "a rare word, with facets": lambda chance: SearchQuery(chance.choice(corpus.RARE_WORDS), facets=True),
    "a common word, with facets": lambda chance: SearchQuery(chance.choice(corpus.COMMON_WORDS), facets=True),
    "goals near a peak": lambda chance: SearchQuery(labels="goal", near="peak"),
    "the ten loudest shots": lambda chance: SearchQuery(kinds="shot", order="-loudness", limit=10),
    "goals of one year, open rights": lambda chance: SearchQuery(
        labels="goal", open_rights=True, year_from=(year := chance.randrange(1970, 2025)), year_to=year
    ),
}


def median_ms(store, question, rounds=15):
    chance = random.Random(0)
    return 1000 * statistics.median(
        call(partial(search, store, question(chance))).wall_s for _ in range(rounds)
    )


def add_costs(stores):
    """Each archive's mean cost of adding a one-hour MPEG-7 file. A mean, so that checkpoints count."""
    costs = [[] for _ in stores]
    for number in range(ADDS):
        data = Document.from_description(corpus.programme(1_000_000 + number)).to_bytes()
        name = f"{random.getrandbits(64)}.xml"
        for store, spent in zip(stores, costs, strict=True):
            spent.append(call(partial(add_data, store, data, name=name)))
    return [
        [1000 * statistics.mean(getattr(cost, part) for cost in spent) for part in ("wall_s", "cpu_s")]
        for spent in costs
    ]


def copy_of(size, folder):
    folder.mkdir()
    shutil.copy(corpus.archive(size) / FILE_NAME, folder)
    store = Store(folder)
    with store.database.write() as connection:
        create_tables(connection)
        # The corpus has no picture descriptors; comparing random ones costs the same.
        keys = np.array(connection.scalars(select(segments.c.key).where(segments.c.kind == "shot")).all())
        records = np.random.default_rng(0).integers(0, 8, (len(keys), 4 + PACKED_SIZE), np.uint8)
        records[:, :4] = (keys % KEY_SPAN).astype("<u4").view(np.uint8).reshape(-1, 4)
        owners = keys // KEY_SPAN
        insert_rows(
            connection, looks, [(int(key), records[owners == key].tobytes()) for key in np.unique(owners)]
        )
    store.close()
    return store


def main(scratch):
    small, large = stores = [copy_of(size, scratch / str(size)) for size in (10, 1000)]
    questions = SEARCHES | {
        "like a shot": lambda chance: SearchQuery(like=f"p0001#s{chance.randrange(1, 600)}")
    }
    rows = [
        (name, *(median_ms(store, question, 7) for store in stores)) for name, question in questions.items()
    ]
    lists = race({store: partial(run, [*TOCAI, "list", "--archive", store.location]) for store in stores})
    rows.append(("`tocai list`, the whole process", *(1000 * cost.wall_s for cost in lists.values())))
    print_table(["ms", "10 programmes", "1,000 programmes"], rows)
    add_data(small, Document.from_description(corpus.programme(0)).to_bytes(), name="warm-up.xml")
    first, thousandth = add_costs([Store(scratch / "empty").create(), large])
    print_table(
        ["adding one hour", "ms", "CPU ms"],
        [(f"the first {ADDS}", *first), (f"{ADDS} after 1,000", *thousandth)],
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(folder))
