"""Words and phrases in any script and in texts of any length, on both databases."""

import random

from tests.archive.samples import segment
from tocai.mapping.document import Document
from tocai.model import (
    Description,
    Metadata,
    Note,
)
from tocai.queries.search.engine import SearchQuery, search


def test_text_as_people_type_it(store):
    texts = [
        "L'Été à Łódź",
        "東京タワーの夜",
        "free kick by Ødegaard",
        "kick free",
        "ΟΔΌΣ हिन्दी",
        "ha " * 17000 + "end",
    ]
    segments = tuple(segment(f"t{n}", "segment", n, n + 1, text=text) for n, text in enumerate(texts))
    store.put("a", Document.from_description(Description(segments=segments)))
    answers = {
        "ete LODZ": [0],
        "e\u0301te\u0301": [0],
        "l’été": [0],
        "東京": [1],
        "京東": [],
        "タワー": [1],
        "odegaard": [2],
        "kick free": [2, 3],
        '"free kick"': [2],
        "“free kick”": [2],
        "kic": [],
        "kic*": [2, 3],
        "οδος": [4],
        "हिन्दी": [4],
        "end": [5],
        "kick OR ete": [],
        "NEAR(": [],
        "'); --\0": [],
        '"kick': [2, 3],
        "\ud800": [],
    }
    found = {
        text: [int(hit.start) for hit in search(store, SearchQuery(text, order="time")).hits]
        for text in answers
    }
    assert found == answers


def test_punctuation_within_a_word_may_be_typed_or_not(store):
    texts = [
        "I don't know Mr O’Neill's e-mails",
        "an email to Webb",
        "Webb's 10,000 men left the U.S.",
        "we'll tell us of 10000 air-strikes",
        "Gorʹkiĭ won 2-1 in Hawaiʻi",
        "the UK's 3-D and 16mm films",
    ]
    segments = tuple(segment(f"t{n}", "segment", n, n + 1, text=text) for n, text in enumerate(texts))
    store.put("a", Document.from_description(Description(segments=segments)))
    answers = {
        "dont": ["don't"],
        "donʼt": ["don't"],
        "oneill": ["O’Neill"],
        "email": ["email", "e-mails"],
        "e-mail": ["email", "e-mails"],
        '"email"': ["email"],
        "Webb’s": ["Webb's", "Webb"],
        '"Webb\'s"': ["Webb's"],
        "10000": ["10000", "10,000"],
        "10,000": ["10,000", "10000"],
        "US": ["us", "U.S"],
        "U.S.": ["U.S"],
        "U.K.": ["UK"],
        "3D": ["3-D"],
        "16-mm": ["16mm"],
        "air-strike": ["air-strikes"],
        "gorkii": ["Gorʹkiĭ"],
        "hawaii": ["Hawaiʻi"],
        "well": [],
        "21": [],
    }
    hits = {text: search(store, SearchQuery(text)).hits for text in answers}
    assert {text: [hit.snippet[slice(*hit.marks[0])] for hit in hits[text]] for text in hits} == answers


def test_phrases_are_found_past_every_limit_of_a_tsvector(store):
    many = " ".join(f"w{n:099}" for n in range(10_500))  # over 1 MB of different words
    texts = [
        "the ball " * 300 + "the final whistle",
        "ha " * 17_000 + "whistle final the last gasp",
        f"{many} at the final whistle",
        "\N{DESERET SMALL LETTER BEE}" * 600 + " final",
    ]
    segments = tuple(segment(f"t{n}", "segment", n, n + 1, text=text) for n, text in enumerate(texts))
    metadata = Metadata(notes=(Note("the cup " * 300 + "the late winner"),))
    store.put("a", Document.from_description(Description(metadata=metadata, segments=segments)))
    answers = {
        '"the final whistle"': [0, 2],
        '"the final whis"*': [0, 2],
        '"the final whis"': [],
        '"last gasp"': [1],
        '"gasp last"': [],
        '"ha whistle"': [1],
        f'"{"ha " * 300} whistle"': [1],
        f"w{10_499:099}": [2],
        "w0*": [2],
        "absent": [],
        texts[3]: [3],
        '"the late winner" "the final whistle"': [0, 2],
        '"the late winner" the': [0, 1, 2],
        '"winner late" the': [],
    }
    found = {
        text: [int(hit.start) for hit in search(store, SearchQuery(text, order="time")).hits]
        for text in answers
    }
    assert found == answers
    assert search(store, SearchQuery('"the late winner"')).programme_total == 1


def test_random_phrases_find_the_texts_that_hold_them(store):
    chance = random.Random(1)

    def phrase(length):
        return " ".join(chance.choices(["a", "ab", "b", "é1", "東"], [200, 1, 2, 1, 1], k=length))

    texts = [phrase(length) for length in (1, 5, 50, 300, 600, 2000, 18_000)]
    segments = tuple(segment(f"t{n}", "segment", n, n + 1, text=text) for n, text in enumerate(texts))
    store.put("x", Document.from_description(Description(segments=segments)))
    for _ in range(60):
        sought = " ".join(chance.choices(["a", "ab", "b", "é1", "東"], k=chance.randint(1, 4)))
        star, end = chance.choice([("", " "), ("*", "")])
        found = [int(hit.start) for hit in search(store, SearchQuery(f'"{sought}"{star}', order="time")).hits]
        assert found == [n for n, text in enumerate(texts) if f" {sought}{end}" in f" {text} "], sought
