"""The concepts to look for: ours, and those in a user's file."""

from pathlib import Path
from typing import NamedTuple

from tocai.errors import InputError, LimitError
from tocai.text_decoding import decode

CONCEPTS = "concepts"  # the setting that names a user's file

_OURS = Path(__file__).with_name("vocabulary.txt")
_RIVAL = "-"
_MOST_BYTES, _MOST_LINES, _LONGEST_NAME = 1 << 20, 5000, 100


class Concept(NamedTuple):
    names: tuple[str, ...]  # none for a rival
    description: str
    group: str | None = None  # a picture shows at most one of its concepts


def our_concepts() -> list[Concept]:
    return _parsed(_OURS.read_text("utf-8"))


def concepts_in(path: str) -> list[Concept]:
    """In a file, or in a layer's own list. No message gives the path, since a server's clients read them."""
    if is_list(path):
        return _parsed(path)
    try:
        with Path(path).open("rb") as file:
            data = file.read(_MOST_BYTES + 1)
    except (OSError, ValueError) as error:
        cause = getattr(error, "strerror", error)
        raise InputError(f"cannot read the file of {CONCEPTS} ({cause}); give a text file") from None
    concepts = [] if len(data) > _MOST_BYTES else _parsed(decode(data).text)
    if len(data) > _MOST_BYTES or len(concepts) > _MOST_LINES:
        raise LimitError(f"a file of {CONCEPTS} has at most {_MOST_LINES:,} lines and 1 MB; shorten it")
    if not concepts:
        raise InputError(f"the file of {CONCEPTS} names none; write one on each line")
    return concepts


def as_list(concepts: list[Concept]) -> str:
    """What a layer records, so that it can run again. The file's order and comments are no part of it."""
    groups: dict[str, set[str]] = {}
    for names, description, group in concepts:
        groups.setdefault(group or "", set()).add(f"{', '.join(names) or _RIVAL}: {description}\n")
    return "".join(f"{group}\n{''.join(sorted(lines))}" for group, lines in sorted(groups.items()))


def is_list(setting: str) -> bool:
    """Whether the setting holds the concepts, and not a file's name."""
    return "\n" in setting


def _parsed(text: str) -> list[Concept]:
    concepts, group = [], None
    for number, line in enumerate(text.splitlines(), 1):
        line = " ".join(line.split())
        if not line or (line[0], line[-1]) == ("[", "]"):
            group = line.casefold() or None
            continue
        if line.startswith("#"):
            continue
        given, _, description = (part.strip() for part in line.partition(":"))
        names = tuple(name for part in given.split(",") if (name := part.strip()))
        if not (names and line.isprintable()) or max(map(len, names)) > _LONGEST_NAME:
            raise InputError(
                f"line {number} of the {CONCEPTS} cannot be read; in plain text, write `name` or "
                f"`name: description`, with a name of at most {_LONGEST_NAME} characters"
            )
        if description:
            concepts.append(Concept(() if given == _RIVAL else names, description, group))
        elif given != _RIVAL:
            concepts += [Concept((name,), _with_article(name), group) for name in names]
    return concepts


def _with_article(name: str) -> str:
    """A proper name has none."""
    return name if name[0].isupper() else f"{'an' if name[0] in 'aeiou' else 'a'} {name}"
