"""The words of a search, as a user typed them."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from tocai.errors import LimitError
from tocai.model.moments import MODALITIES
from tocai.model.words import joined_words, words_of

_MOST_TERMS = 32
_QUOTES = '"“”„«»'
_POSSESSIVE = re.compile(r"['’ʼ]s(?=\W*$)", re.IGNORECASE)
_NO_INITIALS = frozenset({"am", "as", "at", "be", "in", "is", "it", "me", "no", "on", "or", "so", "to", "us"})
_TERM = re.compile(
    rf"(?:(?ai:({'|'.join(MODALITIES)})):)?([{_QUOTES}][^{_QUOTES}]*[{_QUOTES}]\*?|[^\s{_QUOTES}]+)"
)


@dataclass(frozen=True, slots=True)
class SearchTerm:
    words: tuple[str, ...]
    is_prefix: bool = False
    forms_of: str | None = None  # unless it is exact, the one word whose forms will do as well
    modalities: tuple[str, ...] = ()  # where it must be, if not anywhere


def terms_of(text: str, only: Sequence[str] = ()) -> list[SearchTerm]:
    """Words, "quoted phrases" and beginnings* of words, each perhaps after `said:` or another modality."""
    terms = []
    for modality, typed in _TERM.findall(text):
        if words := tuple(words_of(typed)):
            is_prefix = typed.endswith("*")
            forms_of = None if is_prefix or typed[0] in _QUOTES else _as_one_word(typed)
            terms.append(
                SearchTerm(words, is_prefix, forms_of, (modality.lower(),) if modality else tuple(only))
            )
    if len(terms) > _MOST_TERMS:
        raise LimitError(f"a search has at most {_MOST_TERMS} words; quote them as a phrase")
    return terms


def _as_one_word(typed: str) -> str | None:
    """`Webb's` is a form of "Webb", and `U.K.` of "UK". But `U.S.` is none of "us"."""
    bare = _POSSESSIVE.sub("", typed)
    if len(words := words_of(bare)) == 1:
        return words[0]
    if (whole := "".join(words)) in _NO_INITIALS:
        return None
    return next((word for word, _, _ in joined_words(bare) if word == whole), None)
