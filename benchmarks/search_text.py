"""Text search in 1,000 hours of synthetic transcripts, on SQLite and PostgreSQL.

`python -m benchmarks.search_text [HOURS]` builds both archives once and keeps them. An hour has about 850
captions and 8,000 words, 30 names on screen and 60 things shown. Words follow Zipf's law over 60,000 forms,
and are drawn independently. No XML is stored, since search never reads it.
"""

import random
import sys
from fractions import Fraction
from functools import partial
from itertools import accumulate, product
from types import SimpleNamespace

from benchmarks.harness import CACHE, call, cpu_s, print_table
from tests.databases import Postgres
from tocai.archive.rows import prepare
from tocai.archive.store import Store
from tocai.model import Description, Layer, Metadata, Note, Segment, Span, Title
from tocai.queries.search.engine import SearchQuery, search

COMMONEST = "the and to of a i you that it in is we this for was on they be have with"
_SYLLABLES = ["".join(pair) for pair in product("bdfgklmnprstv", "aeiou")]
_ROOTS = random.Random(0).sample(["".join(three) + "k" for three in product(_SYLLABLES, repeat=3)], 15_000)
WORDS = COMMONEST.split() + [root + ending for root in _ROOTS for ending in ("", "s", "ed", "ing")]
_WEIGHTS = list(accumulate(1 / (rank + 0.5) for rank in range(1, len(WORDS) + 1)))
THINGS = WORDS[400:1200:4]
LAYERS = tuple(Layer(name, "detected", "tocai") for name in ("transcript", "screen-text", "pictures"))


def programme(number):
    chance = random.Random(number)

    def words(count):
        return " ".join(chance.choices(WORDS, cum_weights=_WEIGHTS, k=count))

    def span(start, length):
        return Span(Fraction(start), Fraction(start + length))

    segments, start = [], 0
    while start < 3590:
        length = chance.randint(2, 6)
        notes = (Note(words(chance.randint(2 * length - 1, 3 * length)), language="en"),)
        segments.append(
            Segment(f"c{start}", "segment", span(start, length), "caption", layer="transcript", notes=notes)
        )
        start += length + (8 if chance.random() < 0.03 else 0)
    for start in range(0, 3600, 120):
        notes = (Note(words(4)),)
        segments.append(Segment(f"w{start}", "text", span(start, 5), layer="screen-text", notes=notes))
    for start in range(0, 3600, 60):
        segments.append(
            Segment(f"d{start}", "depiction", span(start, 8), chance.choice(THINGS), layer="pictures")
        )
    metadata = Metadata(titles=(Title(words(5)),))
    return Description(duration=Fraction(3600), metadata=metadata, layers=LAYERS, segments=tuple(segments))


def fill(stores, hours):
    """Takes up where an earlier run stopped."""
    counts = [search(store, SearchQuery(limit=0)).programme_total if store.exists else 0 for store in stores]
    for number in range(min(counts), hours):
        prepared = prepare(SimpleNamespace(description=programme(number), to_bytes=bytes))
        for store, count in zip(stores, counts, strict=True):
            if number >= count:
                store.put(f"p{number}", prepared)


def questions():
    first, second = (each.text.split() for each in programme(7).segments[100:102])
    rare, middling, common = WORDS[40_000], WORDS[2000], WORDS[100]
    return {
        "A rare word": {"text": rare},
        "A middling word": {"text": middling},
        "A common word": {"text": common},
        "The commonest word": {"text": "the"},
        "The commonest word, with facets": {"text": "the", "facets": True},
        "The commonest word, in order of time": {"text": "the", "order": "time"},
        "The commonest word, from hit 1,000": {"text": "the", "offset": 1000},
        "The commonest word, only written": {"text": "written:the"},
        "The commonest word, in one programme": {"text": "the", "descriptions": "p7"},
        "The commonest word, with a rare label": {"text": "the", "labels": "text"},
        "The commonest word, in two seconds of each hour": {"text": "the", "start": 10, "end": 12},
        "The commonest word, near a rare thing": {"text": "the", "near": THINGS[0]},
        "The two commonest words, near a rare thing": {"text": "the and", "near": THINGS[0]},
        "The commonest word, longest first": {"text": "the", "order": "-duration"},
        "Five of the commonest words": {"text": "is it that they have"},
        "The commonest word and a rare one": {"text": f"the {rare}"},
        "Two common words": {"text": f"{common} {WORDS[200]}"},
        "The two commonest words": {"text": "the and"},
        "The same as a phrase": {"text": '"the and"'},
        "A phrase across two captions": {"text": f'"{" ".join(first[-3:] + second[:3])}"'},
        "The same six words, unquoted": {"text": " ".join(first[-3:] + second[:3])},
        "Said while shown": {"text": f"said:{common} shown:{THINGS[0]}"},
        "A beginning": {"text": f"{common[:3]}*"},
    }


def cpu_ms(store, fields, rounds, server=None):
    """Each round asks for another number of hits, so that none finds its statements ready."""
    before = cpu_s(server.process.pid) if server else 0
    asking = (partial(search, store, SearchQuery(**fields, limit=51 + number)) for number in range(rounds))
    own = sum(call(ask).cpu_s for ask in asking)
    return 1000 * (own + (cpu_s(server.process.pid) - before if server else 0)) / rounds


def main(server, hours, rounds=3):
    import psycopg

    name = f"transcripts_{hours}"
    try:
        server.execute(f"CREATE DATABASE {name}")
    except psycopg.errors.DuplicateDatabase:
        print("using the archives of an earlier run", file=sys.stderr)
    stores = [Store(CACHE / name), Store(server.url(name))]
    fill(stores, hours)
    server.execute("VACUUM ANALYZE", name)

    def row(title, fields):
        one, other = (search(store, SearchQuery(**fields)) for store in stores)
        assert (one.hits, one.total) == (other.hits, other.total), title
        hits = f"{one.total:,}" + "+" * (not one.exact)
        return title, hits, cpu_ms(stores[0], fields, rounds), cpu_ms(stores[1], fields, rounds, server)

    print_table(
        ["", "Hits", "SQLite, CPU ms", "PostgreSQL, CPU ms"], (row(*each) for each in questions().items())
    )


if __name__ == "__main__":
    with Postgres(
        "shared_buffers=1GB", "random_page_cost=1.1", keep=CACHE / "postgres-transcripts"
    ) as postgres:
        main(postgres, int(sys.argv[1]) if sys.argv[1:] else 1000)
