"""What the words of a score graphic say, in its many layouts and with the usual slips of reading."""

import re
from difflib import SequenceMatcher
from functools import lru_cache
from typing import NamedTuple

Teams = tuple[str | None, str | None]

_LETTER = r"[^\W\d_]"
_TIME = re.compile(r"(?<![\d:])(?P<added>\+ ?)?(?P<minutes>1[0-2]\d|\d\d?)[:.](?P<seconds>[0-5]\d)(?![:.]\d)")
_SECOND_HALF = re.compile(r"(?<![\w-])(2 ?(?:T|H|ND|HZ|°|º|ÈME)|2[°º] ?T|[TH]2)(?!\w)", re.I)
_ADDED = re.compile(r"\+ ?\d")
_BESIDE_THE_SCORE = re.compile(
    r"""
      \([^()]*\) | \[[^\[\]]*\]                                # an aggregate, or a shoot-out
    | \b(?:AGG|AGR|AGGREGATE|GLOBAL|PENS)\b\W{0,2}\d\d?\W{0,3}\d\d?
    | (?:\+\ ?)?(?:\d?\d?\d|\d[A-Z]|\b[A-Z]\d)[:.]\d\d(?::\d\d)?   # a clock
    | (?:\b\d{2,3}\ ?)?\+\ ?\d\d?['’′]? | \b\d{1,3}['’′]           # added time, or a minute
    | \b(?:[12]\ ?[°º]\ ?T?|[12](?:T|H|ST|ND|HZ)|HT|FT|HALF|LIVE|VIVO|HD)(?!\w)
    """,
    re.I | re.X,
)
_NAME = rf"{_LETTER}[\w.'&]*(?:[ -]{_LETTER}[\w.'&]*| \d\d(?= \d))*"
_GAP = r"[\W_]{0,4}"
_DASH = r" ?(?:[-–—−一_]{1,2}|[:x×•·]|[Vv][Ss]\.?) ?"
_VERSUS = r"(?: [Vv][Ss]?\.? | [-–:] )"
_CODES = rf"(?P<first>{_LETTER}{{3}})(?:{_VERSUS}|\W+)(?P<second>{_LETTER}{{3}})"
# A figure is read as a letter, but so is no name's first or last.
_SLIP = re.compile(
    rf"(?<!{_LETTER})[OoIl](?= ?[-–:] ?[\dOoIl](?!{_LETTER}{{4}})| \d\b)"
    rf"|(?:(?<=\d[-–: ])|(?<=\d[-–:] )|(?<=\d [-–:])|(?<=\d [-–:] ))[OoIl](?!{_LETTER})"
    r"|(?<= )O(?=[O\d] )|(?<= [O\d])O(?= )"
)
_AS_FIGURE = str.maketrans("OoIl", "0011")
_FIGURES = (
    rf"(?P<home>1?\d){_DASH}(?P<away>1?\d)",
    r"(?P<home>\d) (?:\S )?(?P<away>\d)",  # a crest or a bar may stand between them
    r"(?<!\b[A-Z])(?P<home>\d)1?(?P<away>\d)",
)
_PADDED = r"0(?P<home>\d)(?: ?- ?| )0(?P<away>\d)"
_LAYOUTS = [
    re.compile(layout)
    for layout in (
        *(
            rf"(?P<first>{_NAME}){_GAP}(?<!\d){each}(?!\d){_GAP}(?P<second>{_NAME})"
            for each in (_PADDED, *_FIGURES)
        ),
        rf"(?P<first>{_NAME}){_GAP}(?<!\d)(?P<home>\d)(?!\d){_GAP}"
        rf"(?P<second>{_NAME}){_GAP}(?<!\d)(?P<away>\d)(?!\w)",
        rf"(?<!\w)(?P<home>\d) (?P<first>{_NAME}?)(?:{_VERSUS}| )(?P<second>{_NAME}) (?P<away>\d)(?!\w)",
        rf"^(?P<home>\d) (?P<first>{_NAME}) (?P<away>\d) (?P<second>{_NAME})$",
        *(rf"^\W*{_CODES} {each}\W*$" for each in _FIGURES[:2]),
        rf"^\W*{_FIGURES[0]} {_CODES}\W*$",
        rf"^\W*(?P<first>{_NAME}){_VERSUS}(?P<second>{_NAME}) {_FIGURES[0]}\W*$",
        rf"^(?:\W*(?P<first>{_NAME}))?{_GAP}(?<!\d){_FIGURES[0]}{_GAP}(?P<second>{_NAME})?\W*$",
        rf"^\W*{_FIGURES[1]}\W*$",
    )
]
_ONE_SIDE = re.compile(rf"{_NAME} ?\d|\d {_NAME}")
_ONLY_FIGURES = re.compile(rf"\d(?:(?:{_DASH}| )\d)?")
_MINUTE = re.compile(r"(?<![\d:])(\d{1,3})(?:['’′]? ?\+ ?(\d\d?))?['’′](?!\d)")
_BANNERS = ("GOAL", "GOL", "GOLO", "GOOL", "BUT")  # not TOR, which is also a team
_LONGEST_ROW = 80
_LIKE_NAMES = 0.6  # so one letter in three may be misread
_CRY = re.compile(r"\b(g+o+a*l+|go+la+[zç]o+|to+r|го+л)\b", re.I)


class Score(NamedTuple):
    home: int
    away: int

    def __str__(self) -> str:
        return f"{self.home}-{self.away}"

    def scorer_since(self, earlier: "Score") -> int | None:
        """The side that has one more goal, if that is the whole difference."""
        return {(1, 0): 0, (0, 1): 1}.get((self.home - earlier.home, self.away - earlier.away))


class ShownScore(NamedTuple):
    score: Score
    teams: Teams
    is_plain: bool  # else its figures might be anything, such as a date or a shirt's number


class ShownTime(NamedTuple):
    seconds: int
    is_added: bool  # it counts from the end of the period


@lru_cache(maxsize=4096)
def score_in(row: str) -> ShownScore | None:
    if len(row) > _LONGEST_ROW:
        return None
    text = _SLIP.sub(lambda slip: slip[0].translate(_AS_FIGURE), _without_asides(row))
    if not re.search(r"\d", text):
        return None
    for layout in _LAYOUTS:
        if found := layout.search(text):
            first, second = (_team(found.groupdict().get(side)) for side in ("first", "second"))
            between = text[found.end("home") : found.start("away")]
            is_plain = "-" in between or bool(first and second and between not in ("", "1"))
            return ShownScore(Score(int(found["home"]), int(found["away"])), (first, second), is_plain)
    return None


def is_one_side(row: str) -> bool:
    """A team and its goals."""
    return bool(_ONE_SIDE.fullmatch(_without_asides(row)))


def is_only_figures(line: str) -> bool:
    """One side's goals, or both sides'."""
    return bool(_ONLY_FIGURES.fullmatch(line))


def minute_in(row: str) -> str | None:
    """Some graphics have `23'` or `45+2'` in place of a clock."""
    return "+".join(filter(None, found.groups())) if (found := _MINUTE.search(row)) else None


def times_in(row: str) -> list[ShownTime]:
    return [
        ShownTime(60 * int(time["minutes"]) + int(time["seconds"]), bool(time["added"]))
        for time in _TIME.finditer(row)
    ]


def says_second_half(row: str) -> bool:
    return bool(_SECOND_HALF.search(row))


def says_added_time(row: str) -> bool:
    return bool(_ADDED.search(row))


def says_goal(words: str) -> bool:
    return bool(_CRY.search(words))


@lru_cache(maxsize=4096)
def are_alike(one: str, other: str) -> bool:
    """Whether two readings may be of one name. Either may have taken in a word that stands beside it."""
    one, other = sorted((one.casefold(), other.casefold()), key=len)
    return one in other or SequenceMatcher(None, one, other).ratio() >= _LIKE_NAMES


def _without_asides(row: str) -> str:
    return " ".join(_BESIDE_THE_SCORE.sub(" ", row).split())


def _team(name: str | None) -> str | None:
    """For a moment, GOAL may stand in place of the scorer's name."""
    return None if not name or len(name) < 2 or name.upper() in _BANNERS else name
