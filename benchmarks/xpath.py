"""XPath beside BaseX: the same XML and equal answers, each over its own network protocol.

Constants change from request to request. Needs Debian's `basex`.
"""

import argparse
import http.client
import json
import random
import shutil
import statistics
import sys
import time
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlencode, urlsplit

from benchmarks import corpus
from benchmarks.basex import Session, basex
from benchmarks.harness import CACHE, Cost, cpu_s, memory_mb, print_table, serving, settle
from benchmarks.sparql import indexed_corpus
from tocai.archive.store import Store
from tocai.queries.xpath.engine import XPathEngine
from tocai.schemas.terms import MPEG7, NAMESPACE

Rows = list[tuple[str, str]]


@dataclass(frozen=True)
class Shape:
    name: str
    template: str
    # Unless a query counts or joins within a document, BaseX runs it on the whole database, with its indexes.
    per_document: bool = False


COMMON = (
    Shape("equality", "//*[@tocai:label = '{event}'][@tocai:confidence = '{confidence}']/@tocai:id"),
    Shape("numeric", "//VideoSegment[@tocai:kind = 'shot'][@tocai:loudness > {level}]/@tocai:id"),
    Shape("contains", "//VideoSegment[TextAnnotation/FreeTextAnnotation[contains(., '{word}')]]/@tocai:id"),
    Shape(
        "structural",
        "//VideoSegment[@tocai:id][count(TemporalDecomposition/VideoSegment) > {many}]/@tocai:id",
    ),
    Shape(
        "count of children",
        "count(//VideoSegment[@tocai:kind = 'scene'][count(*/VideoSegment) > {several}])",
        per_document=True,
    ),
    Shape("count of any children", "//TemporalDecomposition[count(*) = {many}]/../@tocai:id"),
)
OTHERS = (
    Shape(
        "indexed look-up",
        "//Header[PublicIdentifier/text() = 'TAPE-{number:06}']/../Creation/Title/text()",
    ),
    Shape(
        "flagship",
        "(for $g in //*[@tocai:kind = 'event'][@tocai:label = 'goal'] return $g[//*[@tocai:kind = 'peak']"
        "[@tocai:start <= $g/@tocai:end + {reach}][@tocai:end >= $g/@tocai:start - {reach}]])/@tocai:id",
        per_document=True,
    ),
    Shape(
        "count a document", "count(//Intensity[. >= {activity}]/ancestor::VideoSegment[1])", per_document=True
    ),
    Shape(
        "next sibling",
        "//VideoSegment[@tocai:loudness - following-sibling::VideoSegment[1]/@tocai:loudness > {drop}]/@id",
    ),
    Shape(
        "Saxon, selective",
        "//FreeTextAnnotation[contains(., '{word}')]/replace(., '[aeiou]', '')",
        per_document=True,
    ),
    Shape(
        "Saxon, every document",
        "sort(//*[@tocai:kind = 'peak'], (), function($p) {{ -$p/@tocai:loudness }})[{activity}]/@tocai:id",
        per_document=True,
    ),
    Shape(
        "Saxon, every shot",
        "count(//Value[1]/Index[xs:integer(tokenize(., ' +')[2]) > {green}])",
        per_document=True,
    ),
    Shape("sure dissolves", "//*[@tocai:label = 'dissolve'][@tocai:confidence > {confidence}]/@tocai:id"),
    Shape("long moves", "//*[@tocai:kind = 'camera'][@tocai:end - @tocai:start > {many}.01]/@tocai:label"),
    Shape("first words", "//*[@tocai:label = 'caption'][.//*[starts-with(text()[1], '{word}')]]/@tocai:id"),
    Shape("last shots", "//*[@tocai:kind = 'scene']/*/VideoSegment[last()][@tocai:loudness > {level}]/@id"),
)
# Nothing is tuned on these.
UNTUNED = (
    Shape("one scene's length", "//VideoSegment[@id = 'sc{many}']/MediaTime/MediaDuration/text()"),
    Shape(
        "events in a window",
        "//VideoSegment[@tocai:kind = 'event' and @tocai:start >= {time} and @tocai:end <= {time} + 300]/@id",
    ),
    Shape("abstracts", "//Creation[contains(Abstract/FreeTextAnnotation, '{word}')]/Title[1]/text()"),
    Shape("by keyword", "//VideoSegment[TextAnnotation/KeywordAnnotation/Keyword = '{event}']/@tocai:start"),
    Shape("nth shots", "//TemporalDecomposition[@criteria = 'shots']/VideoSegment[{many}]/@tocai:end"),
    Shape(
        "before a quiet shot",
        "//VideoSegment[@tocai:loudness < {level} - 25]/preceding-sibling::*[1]/@tocai:id",
    ),
    Shape(
        "scenes of active shots",
        "//VideoSegment[@tocai:label = 'action'][count(.//Intensity[. = {activity}]) > 5]/@tocai:id",
    ),
    Shape("studios", "//Creator[Agent/Name = 'Studio {many}']/../CreationCoordinates/Date/TimePoint/text()"),
    Shape(
        "unsure moves",
        "count(//VideoSegment[@tocai:kind = 'camera'][@tocai:label != 'static']"
        "[@tocai:confidence < {confidence}])",
        per_document=True,
    ),
    Shape(
        "time in peaks",
        "round(sum(//AudioSegment[@tocai:rise > {reach}]/(@tocai:end - @tocai:start)) * 25)",
        per_document=True,
    ),
)
GROUPS = {"common": COMMON, "other": OTHERS, "untuned": UNTUNED}


def constants(chance: random.Random) -> dict[str, object]:
    return {
        "event": chance.choice(list(corpus.EVENT_LABELS)),
        "confidence": chance.randint(51, 99) / 100,
        "level": round(chance.uniform(-11, -9), 2),
        "word": chance.choice(corpus.RARE_WORDS[100:1000]),
        "many": chance.randint(30, 45),
        "several": chance.randint(5, 25),
        "number": chance.randrange(100),
        "reach": round(chance.uniform(3, 7), 3),
        "activity": chance.randint(1, 5),
        "drop": round(chance.uniform(12, 14), 2) + 0.005,
        "green": chance.randint(100, 200),
        "time": chance.randrange(3000),
    }


def ask_tocai(connection: http.client.HTTPConnection, query: str) -> Rows:
    connection.request("GET", "/xpath?" + urlencode({"query": query}))
    answer = json.load(connection.getresponse())
    if answer.get("truncated") is not False:
        raise RuntimeError(f"no whole answer to {query}: {str(answer)[:300]}")
    return [(hit["description"], hit["value"]) for hit in answer["results"]]


def ask_basex(session: Session, query: str, per_document: bool) -> Rows:
    body = (
        f"for $d in db:open('corpus'), $hit in $d ! ({query}) return db:path($d) || '&#9;' || $hit"
        if per_document
        else f"for $hit in db:open('corpus'){query} return db:path($hit) || '&#9;' || $hit"
    )
    prolog = f"declare default element namespace '{MPEG7}'; declare namespace tocai = '{NAMESPACE}';"
    lines = (line.split("\t") for line in session.execute(f"XQUERY {prolog} {body}").splitlines())
    return [(path.removesuffix(".xml"), value) for path, value in lines]


def as_text(rows: Rows) -> Rows:
    """JSON writes a whole double as 5.0, and XPath as 5."""
    return sorted((id, str(value).removesuffix(".0")) for id, value in rows)


def load(session: Session, archive: Path, home: Path) -> None:
    """Give BaseX the very XML that tocai's queries see. Both sides index before anything is timed."""
    with Store(archive) as store, XPathEngine(store) as engine:
        engine.refresh()
        if not (home / "loaded").exists():
            views = home / "views"
            views.mkdir(exist_ok=True)
            for entry in store.entries():
                view = engine.query("/", descriptions=[entry.id]).results[0].value
                (views / f"{entry.id}.xml").write_text(view, "utf-8")
            session.execute(f"CREATE DB corpus {views}")
            shutil.rmtree(views)
            (home / "loaded").touch()
    session.execute("OPEN corpus")


def timed(pid: int, ask: Callable[..., Rows], *arguments: object) -> tuple[Cost, Rows]:
    cpu, started = cpu_s(pid), time.perf_counter()
    rows = ask(*arguments)
    return Cost(time.perf_counter() - started, cpu_s(pid) - cpu), rows


def compare(size: int, rounds: int, shapes: list[Shape], seed: int) -> None:
    archive, home = indexed_corpus(size)[0], CACHE / f"basex-{size}"
    with basex(home) as session:
        load(session, archive, home)
        started = time.perf_counter()
        with (
            serving(archive) as server,
            closing(http.client.HTTPConnection(urlsplit(server.url).netloc)) as connection,
        ):
            ask_tocai(connection, COMMON[0].template.format(**constants(random.Random(-1))))
            restart_s, pid = time.perf_counter() - started, server.process.pid
            settle(server)
            connection.close()
            table, ratios, most_mb = [], {}, 0.0
            for shape in shapes:
                chance, ours, theirs, hits = random.Random(f"{seed} {shape.name}"), [], [], []
                for _ in range(rounds + 1):  # the first warms both sides
                    query = shape.template.format(**constants(chance))
                    idle_since = time.perf_counter()
                    peer_cost, expected = timed(session.pid, ask_basex, session, query, shape.per_document)
                    if time.perf_counter() - idle_since > 1:  # the server may have dropped the connection
                        connection.close()
                        connection.connect()
                    cost, found = timed(pid, ask_tocai, connection, query)
                    if as_text(found) != as_text(expected):
                        raise RuntimeError(f"{len(found)} hits against BaseX's {len(expected)} for {query}")
                    ours.append(cost)
                    theirs.append(peer_cost)
                    hits.append(len(found))
                most_mb = max(most_mb, memory_mb(pid))
                own, peer = map(statistics.median_low, (ours[1:], theirs[1:]))
                ratios[shape] = peer.wall_s / own.wall_s
                times = (own.wall_s, own.cpu_s, peer.wall_s, peer.cpu_s)
                print(f"{shape.name}: {own} against {peer}", file=sys.stderr)
                table.append(
                    (shape.name, statistics.median_low(hits), *(1000 * s for s in times), ratios[shape])
                )
    print(f"{size:,} programmes, medians of {rounds}\n")
    print_table(("query", "hits", "tocai ms", "CPU ms", "BaseX ms", "CPU ms", "times as fast"), table)
    for name, group in GROUPS.items():
        if measured := [ratios[shape] for shape in group if shape in ratios]:
            print(f"Geometric mean, {name}: {statistics.geometric_mean(measured):.1f} times as fast.")
    print(f"First answer {restart_s:.1f} s after starting the server, which held at most {most_mb:.0f} MB.\n")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sizes", nargs="*", type=int, default=[100])
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--only", help="the queries whose names hold one of these comma-separated words")
    parser.add_argument("--groups", default=",".join(GROUPS))
    parser.add_argument("--seed", type=int, default=random.randrange(10**6), help="by default, a new one")
    options = parser.parse_args()
    print(f"Constants from --seed {options.seed}\n")
    words = (options.only or "").split(",")
    grouped = (shape for group in options.groups.split(",") for shape in GROUPS[group])
    chosen = [shape for shape in grouped if any(word in shape.name for word in words)]
    for count in options.sizes:
        compare(count, options.rounds, chosen, options.seed)
