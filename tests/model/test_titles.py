import json
from dataclasses import replace
from fractions import Fraction

import pytest
from hypothesis import given
from hypothesis import strategies as st
from lxml import etree

import tocai
from tocai.cli.outline import outline
from tocai.mapping import formats
from tocai.model import Box, Description, Media, Note, Segment, Span, VideoTrack
from tocai.model.contents import analytical_index, table_of_contents
from tocai.model.words import words_of


def part(id, kind, start, end, label=None, text=None, **more):
    notes = (Note(text),) if text else ()
    return Segment(id, kind, Span(Fraction(start), Fraction(end)), label, **{"notes": notes} | more)


def line(text, start, end, box=(100, 800, 500, 70), label=None):
    return part(f"x{text}{start}", "text", start, end, label, text, region=Box(*box), confidence=0.99)


def said(text, start):
    return part(f"c{start}", "segment", start, start + 4, "caption", text)


def programme(*segments):
    frame = [part(f"sc{n + 1}", "scene", 30 * n, 30 * n + 30, "generic") for n in range(2)]
    frame += [part(f"s{n + 1}", "shot", 15 * n, 15 * n + 15, parent=f"sc{n // 2 + 1}") for n in range(4)]
    media = Media(video=VideoTrack(width=1000, height=1000))
    return Description("news", Fraction(60), media=media, segments=(*frame, *segments))


def titles(*segments):
    return [line.title for line in table_of_contents(programme(*segments)) if line.segment.kind == "scene"]


SPEECH = (
    said("The dockers of Port Talbot are on strike.", 2),
    said("The strike began today, and the dockers mean it.", 8),
    said("[music] Today a whale swam up the Thames.", 32),
    said("It is the first whale there for years.", 38),
)


def test_the_best_evidence_names_a_scene():
    evidence = [
        ([part("d1", "depiction", 0, 9, "ship"), part("d2", "depiction", 0, 20, "crane")], "Crane, ship"),
        (SPEECH, "Port Talbot, dockers, strike"),
        ([line("DOCK STRIKE", 1, 28)], "DOCK STRIKE"),
        ([part("g1", "segment", 0, 60, "chapter", "Home news")], "Home news"),
    ]
    assert titles() == [None, None]
    so_far = []
    for segments, title in evidence:
        so_far += segments
        assert titles(*so_far)[0] == title
    assert titles(*so_far)[1].startswith("Thames, whale")


@pytest.mark.parametrize(
    "furniture",
    [
        line("CHANNEL NINE", 0, 60, label="logo"),
        line("Channel Nine", 0, 30, (780, 70, 200, 70)),
        line("www.nine.example", 0, 30),
        line("and so we walked out", 0, 4, (250, 850, 500, 60)),
        line("12 - 15 C", 0, 30),
        line("Small print", 0, 30, (100, 500, 200, 20)),
        line("A passing van", 15, 17, (100, 500, 400, 90)),
        replace(line("DOCK STRIKE", 1, 28), review="rejected"),
        replace(line("DOCK STRIKE", 1, 28), notes=(Note("DOCK STRIKE", internal=True),)),
    ],
)
def test_other_words_on_screen_are_no_title(furniture):
    assert titles(furniture) == [None, None]


def test_a_card_is_read_whole_and_each_slide_names_its_shot():
    card = line("The Long", 0, 4, (300, 400, 400, 90)), line("Winter", 0, 4, (350, 500, 300, 90))
    slide = line("Snowfall", 15, 30, (50, 150, 400, 60)), line("by month", 15, 30, (50, 300, 400, 42))
    scene = table_of_contents(programme(*card, *slide))[0]
    assert [scene.title, *(shot.title for shot in scene.children)] == ["The Long Winter", None, "Snowfall"]


def test_a_slide_is_named_by_its_heading_though_its_points_are_as_high():
    slide = (
        line("Harbour Works", 0, 30, (50, 130, 320, 62)),
        line("Dredging (by day and by night) goes on", 0, 30, (45, 215, 660, 66)),
        line("The outer quay is being lengthened", 0, 30, (80, 280, 570, 52)),
        line("Next steps:", 0, 30, (45, 390, 230, 60)),
    )
    assert titles(*slide)[0] == "Harbour Works"


@pytest.mark.parametrize(("activity", "expected"), [(2, "DOCK STRIKE"), (1, "HARBOUR")])
def test_lettering_behind_a_headline_is_no_title_unless_the_picture_is_still(activity, expected):
    news = programme(line("DOCK STRIKE", 0, 28), line("HARBOUR", 0, 5, (200, 200, 600, 300)))
    moving = (replace(each, activity=activity) if each.kind == "shot" else each for each in news.segments)
    scene = table_of_contents(replace(news, segments=tuple(moving)))[0]
    assert [scene.title, *(shot.title for shot in scene.children)] == [expected, None, None]


def test_a_scene_with_no_subject_is_named_by_a_line():
    speech = said("[wind] I've been alone\nfor as long as I can remember.", 2)
    assert titles(speech)[0] == "I've been alone for as long as I can remember."


def test_no_title_starts_within_a_sentence():
    speech = said("The ferry could not sail,", 2), said("because of the thunderstorms.", 6)
    assert titles(*speech)[0] == "The ferry could not sail"
    assert titles(speech[1])[0] == "Thunderstorms"


def test_key_words_are_found_in_any_language():
    speech = said("Der Streik ist nicht vorbei, und der Streik geht in Hamburg weiter.", 2)
    assert titles(speech)[0].startswith("Streik, Hamburg")


@given(st.lists(st.text(st.sampled_from("aAbBé Z.,'’-[(1東\n"), max_size=40) | st.text(), max_size=6))
def test_a_title_invents_no_word(texts):
    title = titles(*(said(text, start) for start, text in enumerate(texts)))[0] or ""
    assert set(words_of(title[1:])[1:]) <= set(words_of(" ".join(texts)))


def test_the_index_leads_with_what_people_look_for():
    sounds = [part(f"a{n}", "audio", n, n + 1, label) for n, label in enumerate(("other", "music", "speech"))]
    things = part("d1", "depiction", 0, 9, "ship"), part("e1", "event", 5, 6, "walkout")
    lines = line("Ann de Vries, docker", 3, 7), line("and so we walked out", 8, 12)
    index = analytical_index(programme(*sounds, *things, *lines, *SPEECH))
    assert [item.name for item in index] == [
        *("walkout", "Ann de Vries", "dockers", "Port Talbot", "strike", "Thames", "whale"),
        *("ship", "speech", "music", "other"),
    ]


def test_show_tells_moves_transitions_and_sections():
    more = part("t1", "transition", 44, 46, "dissolve"), part("m1", "camera", 46, 50, "pan-left")
    shown = programme(*more, *SPEECH[2:], part("se1", "section", 0, 30, "bars"))
    lines = list(outline(shown, {}, None, None))
    assert [text[31:] for text in lines[lines.index("Table of Contents") + 1 :][:4]] == [
        "Bars (section se1)",
        "Thames, whale, swam (scene sc2, 2 shots)",
        '  shot s3  "[music] Today a whale swam up the Thames."',
        "  shot s4: dissolve in, pan left",
    ]


def test_a_section_is_named_in_ranges_and_names_its_scene():
    tape = programme(part("se1", "section", 0, 30, "slate", "Reel 2\nTake 1"))
    slate = json.loads(formats.write(tape, "iiif").data)["structures"][0]["items"][0]
    assert slate["label"] == slate["items"][0]["label"] == {"none": ["Slate: Reel 2; Take 1"]}


def test_credits_that_roll_off_into_black_name_their_scene():
    sections = part("se1", "section", 30, 49, "credits"), part("se2", "section", 49, 60, "black")
    _, credits, black = table_of_contents(programme(*sections))
    assert [credits.title, credits.children[0].title, black.title] == ["Credits", "Credits", "Black"]


def test_titles_in_the_mpeg7_follow_corrections(tmp_path):
    def listed():
        contents = etree.fromstring(archive.export("news", "mpeg7").data).find(
            ".//*[@name='Table of Contents']"
        )
        return {each.find("{*}SegmentRef").get("idref"): each.get("name") for each in contents}

    strike = replace(line("DOCK STRIKF", 1, 28), id="x1")
    (tmp_path / "news.xml").write_bytes(formats.write(programme(strike), "mpeg7").data)
    with tocai.Archive(tmp_path / "archive") as archive:
        archive.add(tmp_path / "news.xml")
        assert listed() == {"sc1": "DOCK STRIKF"}
        archive.edit("news").change("x1", text="DOCK STRIKE")
        assert listed() == {"sc1": "DOCK STRIKE"}
        assert not archive.description("news").by_id["sc1"].notes


def test_ranges_and_chapters_have_the_titles():
    news = programme(line("DOCK STRIKE", 1, 28))
    ranges = json.loads(formats.write(news, "iiif").data)["structures"][0]["items"]
    assert [each["label"]["none"] for each in ranges] == [["DOCK STRIKE"], ["Scene sc2 (generic)"]]
    assert b"00:00:30.000\nDOCK STRIKE\n" in formats.write(news, "webvtt-chapters").data


@pytest.mark.parametrize(("format", "name"), [("webvtt-chapters", "news.vtt"), ("iiif", "news.iiif.json")])
def test_a_title_that_comes_back_is_stored_only_if_it_was_edited(tmp_path, format, name):
    news = programme(line("DOCK STRIKE", 1, 28), line("WHALE SEEN", 31, 58))
    (tmp_path / "news.xml").write_bytes(formats.write(news, "mpeg7").data)
    with tocai.Archive(tmp_path / "archive") as archive:
        archive.add(tmp_path / "news.xml")
        (tmp_path / name).write_bytes(archive.export("news", format).data.replace(b"WHALE SEEN", b"A whale"))
        archive.add(tmp_path / name)
        contents = table_of_contents(archive.description("news"))
    assert [(each.title, each.title_from) for each in contents] == [
        ("DOCK STRIKE", "screen"),
        ("A whale", "stated"),
    ]
