"""Text without its case, accents and punctuation, as searching and matching compare it."""

import re
import unicodedata

_LONGEST_WORD = 100  # PostgreSQL refuses words of over 2 KB

# Letters whose stroke or ligature Unicode does not take apart.
_PLAIN = {"ø": "o", "ł": "l", "đ": "d", "ð": "d", "ħ": "h", "ı": "i", "æ": "ae", "œ": "oe", "þ": "th"}
# Apostrophes that Unicode counts as letters, as in Hawaiian and in romanised Russian and Arabic.
_PLAIN |= {"\N{MODIFIER LETTER APOSTROPHE}": " ", **dict.fromkeys("ʹʺʻʾʿ", "")}
# What people also write without its punctuation. Not so "we'll" or "l'une", which would be other words.
_JOINED = re.compile(
    r"""\b(?: (?:[^\W\d]\.)+[^\W\d]\b  # U.S.A.
    | (?<!\d[.,])[1-9]\d{0,2}(?:[.,\u00a0\u202f]\d{3})+(?![.,]?\d)  # 10,000
    | (?!\d\w*+[-‐‑]\d)\w++(?:[-‐‑]\w++)+  # e-mail, B-52, 3-D, but not 2-1
    | o['’ʼ]\w+ | \w+n['’ʼ]t\b )""",
    re.IGNORECASE | re.VERBOSE,
)
_UNSPACED_SCRIPTS = ("CJK", "HIRAGANA", "KATAKANA", "THAI", "LAO", "KHMER", "MYANMAR")
_OPTIONAL_MARKS = ("COMBINING", "HEBREW", "ARABIC", "VARIATION")


class _Folding(dict[int, str]):
    """A table for `str.translate` that fills as characters are met."""

    def __missing__(self, code: int) -> str:
        character = chr(code)
        category, name = unicodedata.category(character), unicodedata.name(character, "")
        if character == "\N{SOFT HYPHEN}" or (
            category == "Mn" and name.startswith(_OPTIONAL_MARKS) and "KATAKANA" not in name
        ):
            folded = ""
        elif category[0] not in "LMN":
            folded = " "
        elif name.startswith(_UNSPACED_SCRIPTS):
            folded = f" {character} "  # each sign is a word, so that any run of them is found as a phrase
        else:
            folded = _PLAIN.get(character, character)
        self[code] = folded
        return folded


_FOLDING = _Folding()


def words_of(text: str) -> list[str]:
    """The words of a text, without case, accents or punctuation."""
    return [word[:_LONGEST_WORD] for word in _plain(text).split()]


def placed_words(text: str) -> list[tuple[str, int, int]]:
    """The same words, each with its start and end in the text."""
    if text.isascii():
        return [(found[0][:_LONGEST_WORD], *found.span()) for found in re.finditer(r"\S+", _plain(text))]
    pieces = [_plain(character) for character in text]
    sources = [at for at, piece in enumerate(pieces) for _ in piece]
    placed = []
    for found in re.finditer(r"\S+", "".join(pieces)):
        end = sources[found.end() - 1] + 1
        while end < len(text) and not pieces[end]:  # an accent stays with its letter
            end += 1
        placed.append((found[0][:_LONGEST_WORD], sources[found.start()], end))
    return placed


def joined_words(text: str) -> list[tuple[str, int, int]]:
    """Words that punctuation divides, each made one, with its start and end in the text."""
    return [("".join(words_of(found[0]))[:_LONGEST_WORD], *found.span()) for found in _JOINED.finditer(text)]


def _plain(text: str) -> str:
    return unicodedata.normalize("NFKD", text).casefold().translate(_FOLDING)


def fold(text: str) -> str:
    return " ".join(words_of(text))
