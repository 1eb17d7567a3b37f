"""From lines on screen to goals, scores, minutes and kick-offs. No model is needed."""

import random
import string

import pytest

from tests.soccer.made import OLIVE, attack, clock, close_up, found, line, moment, play, scores
from tocai.extractors.soccer.score_text import score_in
from tocai.extractors.soccer.scoreboard import Scoreboard
from tocai.model import Box

# The first goal is at 33 s. The second attack, at 148 s, looks just like it.
ONE = [attack(30), close_up(15), play(80)]
TWO = [*ONE, attack(15), close_up(15), play(80)]


def told(shots, lines, roars=()):
    events = found(shots, roars, screen_text=lines)
    return [(moment(each), each.team, each.score) for each in events if each.label == "goal"]


@pytest.mark.parametrize(
    ("row", "said"),
    [
        ("JUV 1 -0 UDI 40:34", "JUV|1-0|UDI"),
        ("24:02 RMA 0 0 SHE 03", "RMA|0-0|SHE"),
        ("30:58USA 0-I ARG", "USA|0-1|ARG"),
        ("3T:42 USA O - 2 ARG", "USA|0-2|ARG"),
        ("SL Benfica 10FC Porto", "SL Benfica|1-0|FC Porto"),
        ("67:07 RIVER PLATE 01 BOCA JUNIORS", "RIVER PLATE|0-1|BOCA JUNIORS"),
        ("81:32 BAR 2 0LIV", "BAR|2-0|LIV"),
        ("RMA OO SHE", "RMA|0-0|SHE"),
        ("RMA 1O SHE", "RMA|1-0|SHE"),
        ("INT1-0OLY", "INT|1-0|OLY"),
        ("ITA 1 | 0 ISL", "ITA|1-0|ISL"),
        ("12:34 | TOR | 1 - 0 | PEN", "TOR|1-0|PEN"),
        ("PEN 1-0 NAC", "PEN|1-0|NAC"),
        ("ITA 210 ISL", "ITA|2-0|ISL"),
        ("27:14 KRA 1 1 OLY (1-5)", "KRA|1-1|OLY"),
        ("BAR (3) 0-1 (1) LIV", "BAR|0-1|LIV"),
        ("AGG 3-1 BAR 0-1 LIV", "BAR|0-1|LIV"),
        ("44 EST 1 0 PAT 2T 04:52", "EST|1-0|PAT"),
        ("45:00 +3 FCB 2:1 S04", "FCB|2-1|S04"),
        ("M05 0-10 B04", "M05|0-10|B04"),
        ("Schalke 04 1 - 0 Köln 90+2'", "Schalke 04|1-0|Köln"),
        ("ARS 2 CHE 1 2ND 67:12", "ARS|2-1|CHE"),
        ("1 EXHURA VS LACARRÉ 2", "EXHURA|1-2|LACARRÉ"),
        ("ARS v CHE 3-0", "ARS|3-0|CHE"),
        ("ARS CHE 3 0", "ARS|3-0|CHE"),
        ("3-0 ARS CHE", "ARS|3-0|CHE"),
        ("ARS 1 vs 0 CHE", "ARS|1-0|CHE"),
        ("ARS 1•0 CHE", "ARS|1-0|CHE"),
        ("ARS 01 - 00 CHE", "ARS|1-0|CHE"),
        ("23:10 Bayern München - Dortmund 2:1", "Bayern München|2-1|Dortmund"),
        ("ЗЕН 1:0 СПА", "ЗЕН|1-0|СПА"),
        ("GOAL 2-0 STO 24:34", "None|2-0|STO"),
        ("12:01 1-0", "None|1-0|None"),
        ("M05 B04", None),
        ("CHAMPIONS LEAGUE 2019-20", None),
        ("10 LIONEL MESSI", None),
        ("ARS 45:00 CHE", None),
        ("bet365", None),
    ],
)
def test_layouts_and_slips(row, said):
    shown = score_in(row)
    assert (shown and f"{shown.teams[0]}|{shown.score}|{shown.teams[1]}") == said


def test_any_score_is_read_in_any_layout():
    chance = random.Random(0)
    layouts = ("{0} {2}{4}{3} {1}", "{0}{2}{4}{3}{1}", "{0} {2} {1} {3}")
    for _ in range(500):
        teams = tuple("".join(chance.choices(string.ascii_uppercase[:7] + "IOLSU", k=3)) for _ in "ab")
        goals, dash = (chance.randrange(10), chance.randrange(10)), chance.choice(["-", " - ", " ", ":", "–"])
        time = f"{chance.randrange(120):02}:{chance.randrange(60):02}"
        row = chance.choice(["{} {}", "{1} {0}"]).format(
            chance.choice(layouts).format(*teams, *goals, dash), time
        )
        assert "GOL" in teams or score_in(row)[:2] == (goals, teams), row


@pytest.mark.parametrize("delay", [2, 12, 60])
def test_a_rise_confirms_a_goal_and_a_steady_score_rules_one_out(delay):
    lines = scores(0, "0-0", 33 + delay, "0-1", 245)
    assert told(TWO, lines, [(33, 8, 6), (148, 8, 6)]) == [(33, "CHE", "0-1")]


def test_the_event_names_the_lines_and_has_its_minute():
    lines = [*scores(0, "1-1", 40, "2-1", 130), clock("66:40", 0, 130)]
    (goal,) = found(ONE, screen_text=lines)
    assert (goal.team, goal.score, goal.match_minute) == ("ARS", "2-1", "68")
    assert goal.confidence > 0.95
    assert {each.id for each in lines} <= set(goal.evidence)


@pytest.mark.parametrize(("shown", "minute"), [("24'", "24"), ("45+2'", "45+2"), ("Messi 12'", None)])
def test_a_minute_may_stand_in_for_the_clock(shown, minute):
    lines = [*scores(0, "1-1", 40, "2-1", 130), line(shown, 0, 130, Box(40, 44, 50, 20))]
    assert [goal.match_minute for goal in found(ONE, screen_text=lines)] == [minute]


def test_a_score_may_change_while_it_is_hidden_for_the_replay():
    shots = [attack(30), close_up(15), attack(5), close_up(10), play(60)]
    assert told(shots, scores(0, "0-0", 38, None, 75, "1-0", 130)) == [(33, "ARS", "1-0")]


def test_a_rise_prefers_the_last_attack_though_play_resumed_at_once():
    shots = [attack(10), close_up(1), play(30), attack(10), close_up(5), play(40)]
    assert told(shots, scores(0, "0-0", 70, "1-0", 106)) == [(59, "ARS", "1-0")]


def test_a_rise_finds_a_goal_that_no_cut_follows():
    ((time, *_),) = told([play(100)], scores(0, "0-0", 60, "1-0", 100), [(40, 9, 5)])
    assert time == pytest.approx(40, abs=2)


@pytest.mark.parametrize("stood_s", [10, 70])
def test_a_score_that_goes_back_takes_the_goal_away(stood_s):
    lines = scores(0, "0-0", 38, "1-0", 38 + stood_s, "0-0", 155, "1-0", 245)
    assert told(TWO, lines, [(33, 9, 6)]) == [(148, "ARS", "1-0")]


@pytest.mark.parametrize("slip", ["7-0", "0-0", "1-1", "1-8"])
def test_a_misread_figure_changes_nothing(slip):
    assert told(TWO, scores(0, "0-0", 38, "1-0", 150, slip, 156, "1-0", 245)) == [(33, "ARS", "1-0")]


def test_a_jump_at_an_edit_or_to_another_match_is_no_goal():
    shots = [play(30), play(30)]
    assert (
        told(shots, [*scores(0, "0-0", 30, "1-0", 60), clock("10:00", 0, 30), clock("31:00", 30, 60)]) == []
    )
    assert told(shots, scores(0, "0-0", 30, "1-0", 60)) == []
    assert told(shots, [*scores(0, "0-0", 30), *scores(30, "1-0", 60, teams="ARS {} LIV")]) == []
    assert told([play(60)], scores(0, "0-0", 30, "2-1", 60)) == []


def test_highlights_that_cut_before_the_score_changes_keep_their_goal():
    lines = [*scores(0, "0-0", 20, "1-0", 40), clock("10:00", 0, 20), clock("11:30", 20, 40)]
    assert told([attack(10), close_up(5), play(20, OLIVE)], lines) == [(13, "ARS", "1-0")]


def test_a_reel_may_return_to_an_earlier_score():
    clip = [attack(10), close_up(10)]
    first, again = scores(0, "0-0", 19, "1-0", 25), scores(50, "0-0", 69, "1-0", 75)
    between = scores(25, "2-2", 50, teams="LEE {} EVE")
    both = [(13, "ARS", "1-0"), (63, "ARS", "1-0")]
    assert told([*clip, play(25, OLIVE), *clip], [*first, *between, *again]) == both
    clocks = [clock("30:00", 0, 25), clock("10:00", 25, 50)]
    assert told([*clip, play(25)], [*first, *scores(25, "0-0", 50), *clocks]) == both[:1]


def test_figures_between_words_are_no_score_without_a_clock():
    date = line("5 AL 21 DE AGOSTO", 0, 130, Box(400, 300, 200, 20))
    assert told(ONE, [date, *scores(10, "0-0", 40, "1-0", 60)]) == [(33, "ARS", "1-0")]


def test_another_matchs_score_is_not_this_ones():
    other = scores(20, "0-0", 36, "0-1", 50, teams="LEE {} EVE", box=Box(40, 320, 220, 20))
    assert told(ONE, [*scores(0, "0-0", 130), *other]) == []


@pytest.mark.parametrize(
    "places",
    [
        ((40, 20), (85, 20), (110, 20), (135, 20)),
        ((40, 20), (200, 20), (230, 20), (390, 20)),
        ((40, 20), (90, 20), (90, 44), (40, 44)),
        ((40, 20), (200, 20), (200, 44), (40, 44)),
        ((70, 20), (40, 20), (40, 44), (70, 44)),
    ],
    ids=["side by side", "spread out", "one above the other", "in columns", "figures first"],
)
def test_a_graphic_in_parts(places):
    home, goals, others, away = (Box(*place, 20, 20) for place in places)
    parts = [line("ARS", 0, 130, home), line("0", 0, 130, goals), line("CHE", 0, 130, away)]
    assert told(ONE, [*parts, line("2", 0, 40, others), line("3", 40, 130, others)]) == [(33, "CHE", "0-3")]


def test_a_clock_that_runs_on_gives_both_kickoffs():
    lines = [clock("00:03", 193, 1500), clock("81:00", 1500, 1504), clock("22:20", 1530, 3000)]
    board = Scoreboard([*lines, clock("45:02", 3902, 6700)])
    assert board.clock.kickoffs() == {1: 189.5, 2: 3899.5}
    assert [board.clock.minute_at(at, 0, 7000) for at in (1510, 2960, 3970, 6670)] == [
        "23",
        "45+2",
        "47",
        "90+2",
    ]


@pytest.mark.parametrize("second", ["00:02", "2T 00:02"])
def test_a_clock_that_stops_or_starts_again(second):
    stopped, added = line("45:00", 2700, 2900, Box(270, 20, 50, 20)), Box(270, 42, 50, 20)
    lines = [clock("00:00", 0, 2700), stopped, line("+0:01", 2701, 2900, added, "clock")]
    board = Scoreboard([*lines, clock(second, 3602, 4000), clock("09:40", 4180, 6000)])
    assert board.clock.kickoffs() == {1: -0.5, 2: 3599.5}
    assert [board.clock.minute_at(at, 0, 7000) for at in (2830, 3630, 4210)] == ["45+3", "46", "56"]


def test_a_passing_word_beside_the_clock_does_not_change_the_half():
    board = Scoreboard([clock("00:00", 20, 2700), line("2T", 2100, 2112, Box(270, 42, 50, 20))])
    assert board.clock.kickoffs() == {1: 19.5}


def test_added_time_on_a_clock_that_started_again_is_the_second_halfs():
    added = line("+3", 6310, 6480, Box(270, 42, 50, 20))
    board = Scoreboard(
        [clock("00:00", 0, 2800), clock("00:00", 3600, 6310), clock("45:10", 6310, 6480), added]
    )
    assert board.clock.kickoffs() == {1: -0.5, 2: 3599.5}
    assert board.minute_at(6370, 0, 7000) == "90+2"


def test_extra_time():
    starts = {"00:00": 0, "45:00": 3600, "90:00": 6800, "105:00": 7900}
    lines = [clock(shown, at, at + (2850 if at < 6000 else 950)) for shown, at in starts.items()]
    assert Scoreboard(lines).clock.kickoffs() == {n: at - 0.5 for n, at in enumerate(starts.values(), 1)}


def test_highlights_have_no_kickoff():
    assert Scoreboard([clock("10:00", 0, 30), clock("31:00", 30, 60)]).clock.kickoffs() == {}
