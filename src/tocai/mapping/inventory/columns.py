"""Reading the cells of one column, as people type them and spreadsheets spell them."""

import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, timedelta
from fractions import Fraction
from functools import cached_property, lru_cache

from tocai.mapping.catalogues.durations import stated_duration
from tocai.mapping.inventory.cells import STAFF, length_in_words, parts_of, values_in
from tocai.mapping.plain.spellings import key
from tocai.mapping.plain.typed_values import shown
from tocai.model.dates import iso_date

Tell = Callable[[str], object]

YES = frozenset({"yes", "y", "true", "1", "x", "ja", "oui", "si", "sí", "published"})
NO = frozenset({"no", "n", "false", "0", "nein", "non", "draft", "unpublished"})

_NOTHING = frozenset({"-", "--", "–", "—", "n/a", "#n/a", "null"})
_NO_LENGTH = re.compile(r"[0:.;]+|\?+|unknown|none|na|tb[cd]", re.IGNORECASE)
_NUMBER = re.compile(r"\d+([.,]\d+)?", re.ASCII)
_SHARE_OF_A_DAY = re.compile(r"0[.,]\d{6,}|\d([.,]\d+)?e-0?\d", re.ASCII | re.IGNORECASE)
_AS_TIME_OF_DAY = re.compile(
    r"(?:(?:1899-12-3[01]|1900-01-0[01])[ T])?(\d\d?)(:\d\d[\d:.,]*?)(?:\s?([AP])M)?", re.I
)
_TIME_OF_DAY = re.compile(r"(?<=\d)[ T](\d\d?:\d\d(?::\d\d)?)(?:\.0+)?(\s?[AP]M)?$", re.IGNORECASE)
_ISO_DAY = re.compile(r"\d{4}-\d\d-\d\d", re.ASCII)
_DAY_AND_MONTH = re.compile(r"(\d\d?)([./-]) ?(\d\d?)\2 ?(\d{4}|\d\d)", re.ASCII)
_SHORT_YEAR = re.compile(r"(\d\d?[ -])?[a-z]{3,9}[ -]\d\d", re.IGNORECASE)
_SERIAL = re.compile(r"([1-6]\d{4})([.,]\d+)?", re.ASCII)  # a date from 1927 whose cell has lost its format
_SERIAL_ZERO = date(1899, 12, 30)
_ROUNDED_NUMBER = re.compile(r"\d([.,]\d+)?E\+\d\d")
_ERROR = re.compile(r"#(REF!|VALUE!|DIV/0!|NAME\?|NUM!|NULL!|#{2,})")
_COMMA_LISTS = re.compile("keyword|tag|lang")


@dataclass
class InventoryColumn:
    heading: str
    given: str  # a field, or for `duration` and `access` one with the way to read it
    day_first: bool | None = None
    why: str = ""  # how the order of day and month is known
    may_restrict: bool = False  # nobody has said what it holds, so its words may keep a programme back

    @cached_property
    def field(self) -> str:
        return self.name if self.name in ("duration", "access") else self.given

    @cached_property
    def name(self) -> str:
        return parts_of(self.given)[0]

    @cached_property
    def key(self) -> str:
        return key(self.heading) or self.heading

    @property
    def reading(self) -> str:
        """In words, for the user to check."""
        if self.name == STAFF:
            return "kept for staff only"
        type = parts_of(self.given)[1]
        type = {"open": "no is private", "closed": "yes is private"}.get(type or "", type)
        details = ", ".join(filter(None, (type, self.why)))
        return f"{self.name} ({details})" if details else self.name

    def learn_order(self, remark: str, texts: Iterable[str]) -> None:
        """Whether its days or its months come first, if its heading or its dates leave no doubt."""
        orders = {}
        if stated := re.match(r"(d)d?\W?mm?\W?y|mm?\W?dd?\W?y", remark):
            orders[bool(stated[1])] = "its heading says"
        for text in () if orders else texts:
            match = _DAY_AND_MONTH.match(text)
            if match and (int(match[1]) > 12) != (int(match[3]) > 12):
                orders.setdefault(int(match[1]) > 12, f"in {match[0]}")
        if len(orders) == 1:
            [(self.day_first, proof)] = orders.items()
            self.why = f"{'day' if self.day_first else 'month'} first, as {proof}"

    def values(self, text: str, tell: Tell) -> list[str]:
        """Raises ValueError for a cell that cannot be used, and tells of one that is in doubt."""
        if not text or self.name == STAFF:
            return values_in(self.field, text)
        if text.lower() in _NOTHING:
            return []
        if _ERROR.fullmatch(text):
            raise ValueError(f"{text} is a spreadsheet's error; correct the cell")
        if self.name == "duration":
            return self._length(text, tell)
        if self.name == "access":
            return self._access(text)
        values = values_in(self.field, text)
        if self.name in ("date", "embargo"):
            return [self._date(value, tell) for value in values if value.lower() not in NO]
        if self.name == "identifier" and _ROUNDED_NUMBER.fullmatch(text):
            raise ValueError(f"a spreadsheet has rounded the number to {text}; format the column as text")
        if len(values) == 1 and "," in text and self.name in ("subjects", "languages"):
            return values_in(self.field, text.replace(",", ";")) if _COMMA_LISTS.match(self.key) else values
        return values

    def _access(self, text: str) -> list[str]:
        word, flag = text.lower(), parts_of(self.given)[1]
        if flag and (word in YES or word in NO):
            return ["public" if (word in YES) == (flag == "open") else "private"]
        return [word] if word in ("public", "listed", "private") else values_in("access", text)

    def _length(self, text: str, tell: Tell) -> list[str]:
        unit = parts_of(self.given)[1] or ""
        if _NO_LENGTH.fullmatch(text):
            return []
        if not unit and _NUMBER.fullmatch(text) and not _SHARE_OF_A_DAY.fullmatch(text):
            remedy = f"--column '{self.heading}=duration:minutes'"
            if self.key != "duration":
                raise ValueError(f"{text} may be minutes or seconds; say which, as with {remedy}")
            tell(f"its plain numbers are read as seconds; if they are minutes, give {remedy}")
        if (seconds := length_of(text, unit)) is None:
            raise ValueError(f"{shown(text)} is no length; write it as 01:23:45")
        return [length_in_words(seconds)]

    def _date(self, text: str, tell: Tell) -> str:
        readings = date_readings(text, self.day_first)
        if len(readings) == 1:
            if _SERIAL.fullmatch(text):
                tell(f"{text} is read as a spreadsheet's number for {readings[0]}")
            return readings[0]
        if readings or _SHORT_YEAR.fullmatch(text):
            could_be = f"could be {' or '.join(readings)}" if readings else "is ambiguous as a date"
            tell(f"{shown(text)} {could_be}, so it is kept as it is written; write it as YYYY-MM-DD")
        elif self.name == "date" and (_ISO_DAY.fullmatch(text) or _DAY_AND_MONTH.fullmatch(text)):
            raise ValueError(f"there is no day {text}; correct it")
        return text


@lru_cache(8192)
def length_of(text: str, unit: str = "") -> Fraction | None:
    if not unit and _SHARE_OF_A_DAY.fullmatch(text):  # a time whose cell has lost its format
        return Fraction(round(float(text.replace(",", ".")) * 86_400))
    if clock := _AS_TIME_OF_DAY.fullmatch(text):
        hours = int(clock[1]) % 12 + 12 * (clock[3].upper() == "P") if clock[3] else clock[1]
        is_short = (clock[3] or unit == "hh:mm") and clock[2].count(":") == 1
        text = f"{hours}{clock[2]}{':00' if is_short else ''}"
    return stated_duration(text, unit=unit.removesuffix("hh:mm"))


@lru_cache(65_536)
def date_readings(text: str, day_first: bool | None = None) -> tuple[str, ...]:
    """Each ISO 8601 date that the text may mean."""
    if time := _TIME_OF_DAY.search(text):
        is_midnight = re.fullmatch(r"0?0:00(:00)?|12:00(:00)?\s?AM", time[1] + (time[2] or ""), re.IGNORECASE)
        clock = length_of(time[1] + (time[2] or ""), "hh:mm")
        after = "" if is_midnight or not clock else f"T{length_in_words(clock)}"
        is_as_given = text[time.start()] == "T" and not is_midnight
        return (
            (text,)
            if is_as_given
            else tuple(day + after for day in date_readings(text[: time.start()], day_first))
        )
    if match := _DAY_AND_MONTH.fullmatch(text):
        one, other, year = int(match[1]), int(match[3]), match[4]
        day_first = True if day_first is None and match[2] == "." else day_first
        orders = [(one, other)] * (day_first is not False) + [(other, one)] * (day_first is not True)
        years = [year] if len(year) == 4 else [f"19{year}", f"20{year}"]
        days = (_day(int(year), month, day) for year in years for day, month in orders)
        return tuple(dict.fromkeys(filter(None, days)))
    if serial := _SERIAL.fullmatch(text):
        return (str(_SERIAL_ZERO + timedelta(int(serial[1]))),)
    if _ISO_DAY.fullmatch(text):
        known = re.sub("(-00)+$", "", text)  # as databases write a day or a month that is not known
        return (known,) if known != text or _day(*map(int, text.split("-"))) else ()
    reading = iso_date(text)
    return (reading,) if re.fullmatch(r"\d{4}(-\d\d){0,2}", reading) else ()


def _day(year: int, month: int, day: int) -> str | None:
    with suppress(ValueError):
        return date(year, month, day).isoformat()
    return None
