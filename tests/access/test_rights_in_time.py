"""A licence that begins, or an embargo that lifts, opens the rights on its day with nobody's help."""

import json

import pytest

import tocai
from tests.archive.samples import write
from tocai.queries.sparql.sql import at_once

BY = {"text": "CC BY 4.0"}


def answers(archive):
    [row] = archive.sparql("SELECT ?open { ?programme tocai:openRights ?open }")
    return [row["open"], archive.entry("film").open_rights, bool(archive.search(open_rights=True).hits)]


def add(archive, folder, **said):
    film = {"title": "Quay", "events": [{"label": "goal", "start": 1}]} | said
    archive.add(write(folder / "film.json", json.dumps(film)))


def test_a_licence_counts_from_its_first_day(archive, tmp_path, set_day):
    set_day("2020-02-28")
    add(archive, tmp_path, rights=[BY | {"valid_from": "1 March 2020"}])
    visitor = archive.as_visitor()
    assert answers(archive) == answers(visitor) == [False] * 3
    set_day("2020-03-01")
    assert answers(visitor) == answers(archive) == [True] * 3
    # The RDF stores and harvesters follow the log.
    assert (archive.check(), archive.latest_change(), len(archive.history("film"))) == ([], 2, 1)


@pytest.mark.parametrize(
    ("said", "opens"),
    [
        ({"rights": [BY], "embargo": "2020-03-01"}, True),
        ({"rights": [BY, {"text": "Embargoed until 1 March 2020"}]}, True),
        ({"rights": [BY, {"text": "Embargoed until 1 March 2020; no commercial use"}]}, False),
        ({"rights": [BY | {"valid_until": "2020-02-28"}]}, False),
    ],
)
def test_an_embargo_stands_against_a_licence_until_it_lifts(archive, tmp_path, set_day, said, opens):
    set_day("2020-02-28")
    add(archive, tmp_path, **said)
    assert not archive.entry("film").open_rights
    set_day("2020-03-01")
    assert archive.entry("film").open_rights == opens


def test_a_server_that_is_asked_only_quick_queries_sees_the_day_come(tmp_path, set_day, monkeypatch):
    for name in ("QUICK_S", "GIVE_UP_S"):  # a busy machine must not matter
        monkeypatch.setattr(at_once, name, 60)
    query, accept = "SELECT ?open { ?programme tocai:openRights ?open }", ["text/csv"]
    set_day("2020-02-28")
    with tocai.Archive(tmp_path / "archive") as archive:
        add(archive, tmp_path, rights=[BY | {"valid_from": "2020-03-01"}])
        archive.services.sparql._allow_quick_queries()
        for _ in range(3):
            archive.queries.sparql_result(query, accept)
        assert b"false" in archive.sparql_at_once(query, accept).data
        set_day("2020-03-01")
        result = archive.sparql_at_once(query, accept) or archive.queries.sparql_result(query, accept)
        assert b"true" in result.data


def test_reindex_takes_no_earlier_days_rights_on_trust(archive, tmp_path, set_day):
    set_day("2020-02-28")
    add(archive, tmp_path, rights=[BY | {"valid_from": "2020-03-01"}])
    assert archive.check() == []
    set_day("2020-03-01")
    archive.reindex()
    assert (answers(archive), archive.check()) == ([True] * 3, [])
