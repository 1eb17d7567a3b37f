"""A programme's rights today: whether they are open, and the one IRI by which aggregators know them."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import date

from tocai.model import access
from tocai.model.description import Description
from tocai.model.metadata import Rights
from tocai.model.restrictions import end_of_embargo, lifting_day
from tocai.model.rights import pattern, rights_are_open

_CC = "http://creativecommons.org/"
_STATEMENTS = "http://rightsstatements.org/vocab/"
_TERMS = {
    term.casefold(): term
    for term in (
        *("InC", "InC-OW-EU", "InC-EDU", "InC-NC", "InC-RUU", "CNE", "UND", "NKC"),
        *("NoC-CR", "NoC-NC", "NoC-OKLR", "NoC-US"),
    )
}
_LINK = r"""creativecommons\.org/
        (?P<path>(?:licenses/by(?:-nc)?(?:-sa|-nd)?|publicdomain/(?:zero|mark))/\d\.\d)
        (?:/(?!deed|legalcode)(?P<port>[a-z]{2,8})\b)?
    | rightsstatements\.org/(?:vocab|page)/(?P<term>[\w-]+)"""
# A licence's name gives an IRI only with its version.
_CC_NAME = r"""(?:\bCC|creative\ commons)[\W_]*(?:BY|attribution)
    (?P<nc>[\W_]+(?:NC|non.?commercial))? (?P<sa>[\W_]+(?:SA|share.?alike))?
    (?P<nd>[\W_]+(?:ND|no.?deriv\w*))?
    [\W_]+v?(?P<version>\d\.\d)(?:\ (?P<port>(?-i:[A-Z]{2}))\b)?"""
_WORDINGS = (
    (r"\bCC[\ -]?(?:0|zero)\b", f"{_CC}publicdomain/zero/1.0/"),
    (r"^\W*public.domain(?:\ mark)?(?:\ 1\.0)?\W*$", f"{_CC}publicdomain/mark/1.0/"),
    (r"^\W*in\ copyright\W+educational\ use\ permitted", f"{_STATEMENTS}InC-EDU/1.0/"),
    (r"^\W*in\ copyright\W+eu\ orphan\ work", f"{_STATEMENTS}InC-OW-EU/1.0/"),
    (r"^\W*in\ copyright\b|\ball\ rights\ reserved\b", f"{_STATEMENTS}InC/1.0/"),
    (r"^\W*copyright\ not\ evaluated\b", f"{_STATEMENTS}CNE/1.0/"),
    (r"^\W*copyright\ undetermined\b", f"{_STATEMENTS}UND/1.0/"),
    (r"^\W*no\ known\ copyright\W*$", f"{_STATEMENTS}NKC/1.0/"),
    (r"^\W*no\ copyright\W+united\ states\b", f"{_STATEMENTS}NoC-US/1.0/"),
)


def in_force(rights: Sequence[Rights]) -> list[Rights]:
    """Without the embargoes that have lifted, and the beginnings that have passed."""
    return [
        replace(one, valid_from=None) if _has_come(_beginning(one)) else one
        for one in rights
        if not _has_come(end_of_embargo(one))
    ]


def has_open_rights(description: Description) -> bool:
    if not rights_are_open(in_force(description.metadata.rights)):
        return False
    embargo = access.access_of(description).embargo
    return embargo is None or _has_come(embargo)


def next_change_of_rights(description: Description) -> date | None:
    """The first day to come on which `has_open_rights` or `rights_iri` may give another answer."""
    days = [day for one in description.metadata.rights for day in (_beginning(one), end_of_embargo(one))]
    days += [access.access_of(description).embargo] if days else []
    return min((day for day in days if day and not _has_come(day)), default=None)


def _beginning(rights: Rights) -> date | None:
    return lifting_day(rights.valid_from, at_its_start=True) if rights.valid_from else None


def _has_come(day: date | None) -> bool:
    return day is not None and day <= access.today()


def rights_iri(rights: Sequence[Rights]) -> str | None:
    """Creative Commons' or RightsStatements.org's, if the statements agree. It grants no more than they."""
    rights = in_force(rights)
    of_content = [one for one in rights if (one.applies_to or "content").casefold() == "content"]
    found = {iri for one in of_content for iri in _stated(one)}
    reserved = {iri for iri in found if iri.startswith(_STATEMENTS) and "/NoC-US/" not in iri}
    if len(candidates := reserved or found) != 1:
        return None
    [iri] = candidates
    return iri if reserved or rights_are_open([_as_if_open(one) for one in rights]) else None


def _stated(rights: Rights) -> Iterator[str]:
    words = f"{rights.iri or ''} {rights.text or ''}"
    if links := list(pattern(_LINK).finditer(words)):
        for link in links:
            if link["path"]:
                yield f"{_CC}{link['path']}/{link['port'] + '/' if link['port'] else ''}".lower()
            elif term := _TERMS.get(link["term"].casefold()):
                yield f"{_STATEMENTS}{term}/1.0/"
    elif name := pattern(_CC_NAME).search(words):
        terms = "-".join(["by", *(term for term in ("nc", "sa", "nd") if name[term])])
        yield f"{_CC}licenses/{terms}/{name['version']}/{name['port'].lower() + '/' if name['port'] else ''}"
    else:
        yield from [iri for wording, iri in _WORDINGS if pattern(wording).search(rights.text or "")][:1]


def _as_if_open(rights: Rights) -> Rights:
    """With any Creative Commons licence as the plainest, to ask whether anything else stands against it."""
    text = rights.text and pattern(_CC_NAME).sub("CC BY 4.0", rights.text)
    text, iri = (
        words and pattern(r"(?<=/by)(?:-nc|-nd|-sa)+").sub("", words) for words in (text, rights.iri)
    )
    return replace(rights, text=text, iri=iri)
