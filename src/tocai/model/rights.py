"""Whether a programme's rights are open: a recognised open licence on the content, with nothing against it.

No list of restrictions could be whole, so wording must be understood to pass. A wrong "open" could lead
someone to publish what they may not; a wrong "not open" costs a look at the record.
"""

import re
from collections.abc import Iterable, Iterator
from enum import Enum, auto
from functools import cache, lru_cache

from tocai.model.metadata import Rights

_VERSION = r"(?:[ _-]*v?\d\.\d(?:\ (?!N[CD])(?-i:[A-Z]{2})\b)?)?"  # and the code of a national port
_LINK = r"(?:https?://|www\.|info:)[^\s<>\"()]*[^\s<>\"().,;]"
# Open as in the Open Definition: anyone may use, change and share it for any purpose.
_OPEN_LINK = r"""(?<![\w/.=-])(?:https?://)?(?:www\.)?(?:
    creativecommons\.org/(?:publicdomain/(?:zero|mark)|licenses/(?:by|by-sa|publicdomain))
    | rightsstatements\.org/(?:vocab|page)/NoC-US
    | opendatacommons\.org/licenses/(?:pddl|by|odbl)
    | nationalarchives\.gov\.uk/doc/open-government-licence
    | spdx\.org/licenses/(?:CC0|CC-BY(?:-SA)?)-\d\.\d(?:\.html)?
    )(?![\w-])(?:/[^\s<>\"()]*)?"""
_BY = "attribution|namensnennung|naamsvermelding"
_SHARE_ALIKE = r"share.?alike|weitergabe\ unter\ gleichen\ bedingungen|gelijk.?delen"
_OPEN_NAME = rf"""\b(?:
    (?:CC|creative\ commons)(?:\ licen[cs]e)?[\W_]*(?:BY|{_BY})(?:[\W_]+(?:SA|{_SHARE_ALIKE}))?
    | (?:{_BY})(?:\W+(?:{_SHARE_ALIKE}))?\ \d\.\d | CC[\ -]?(?:0|zero) | creative\ commons\ zero
    | public.domain(?:\ mark)?(?!\ (?:material|source))
    | gemeinfrei | domaine\ public | dominio\ p[uú]blico | publiek\ domein
    | no\ copyright\W+united\ states | NoC-US
    | open.government.licen[cs]e | OGL | open\ data(?:\ commons|base\ licen[cs]e) | ODbL | PDDL | ODC-By
    ){_VERSION}(?!\w)"""
_NO_RESTRICTION = r"""\b(?:
    no\ (?:known\ )?(?:(?:access|use|usage|copyright)\ )?restrictions?(?:\ on\ (?:access|use))?
    | unrestricted | without\ restrictions? | (?:no|some)\ rights\ reserved
    | (?:not\ in|no|out\ of)\ copyright | no\ permission\ (?:is\ )?(?:required|needed)
    | (?:may|can)\ be\ (?:freely\ (?:re)?used|(?:re)?used\ (?:freely|without\ restrictions?))
    | you\ (?:may|are\ free\ to)(?:,?\ (?:and|copy|share|adapt|(?:re)?use|(?:re)?distribute|remix))+
    | commercial\ use\ is\ (?:permitted|allowed) | U\.?S\.?\ government\ work | open\ for\ research
    | contains\ public\ sector\ information
    | (?:has\ been\ identified\ as\ being\ )?free\ of\ known\ restrictions\ under\ copyright\ law[^.]*
    | you\ can\ copy,\ modify[^.]*without\ asking\ permission
    | ^\s*none\s*$ | (?:copyright|rights)\ (?:has\ |have\ )?expired
    ) | info:eu-repo/semantics/openAccess
    | https?://purl\.org/coar/access_right/c_abf2"""
# These count even among names, where other words pass for names.
_RESTRICTION = r"""\b(?:
    N[CD] | non.?commercial | no.?deriv\w* | reserved | in\ copyright | InC | embargo\w* | restrict\w*
    | closed | confidential | internal | permission | only | not | no | non | never | except\w* | excluding
    | until | pending | unknown | undetermined | uncleared | unverified | expired | revoked | withdrawn
    | disputed | false | proposed | draft | tbc | tbd | presumed | probably | possibly | partly | partial\w*
    | third.party | pro | music | soundtrack | audio\ track | subtitles? | captions? | transcripts?
    | thumbnails? | stills? | poster | footage | includ\w+ | contains? | (?:from|after|before|in)\ \d+
    | staff | educational | editorial | excerpts? | portions? | nicht | keine | pas | vorbehalten | réservés
    | reservados | cover | image | photo\w* | logo | score | private
    )\b | \? | creativecommons\.org/licenses/[\w+] | rightsstatements\.org/"""
_CONTENT = r"(?:content|video|film|programme|program|recording|work|item|media|footage|resource|material)"
_METADATA = r"\b(?:meta.?data|catalog(?:ue)?\ (?:record|entry|data)|(?:this|the)\ (?:record|description))\b"
_NAMES = r"""(?:[\s,:&'"“”()|/–—-]+|(?-i:[^\Wa-z][\w.'’-]*)|(?:of|the|and|for|de|van|von)\b)*+"""
_CREDIT = r"©|\(c\)|\b(?:copyright|courtesy|credit|by|source|(?:rights.?holder|attribut\w+)(?:\ to)?)\b"
_HARMLESS_WORDS = """
    a access allowed an and anyone appropriate are as at attribution australia author available been by cc
    commons content copy creative credit dedicated dedication deed details distributed federal film for free
    freely from generic germany give government has here igo in information international into is it item
    its law legalcode licence licenced license licensed lizenz made mark material media more netherlands of
    on online open placed please program programme provided public published recording released required
    resource reuse rights see sharealike source states terms the this to under united universal unported us
    usa use video view visit with work dieses ist lizenziert unter werk"""


class _Bearing(Enum):
    FOR = auto()
    AGAINST = auto()


@cache
def pattern(source: str) -> re.Pattern[str]:
    """Compiled when first needed, since most commands judge no rights."""
    return re.compile(source, re.IGNORECASE | re.VERBOSE)


def rights_are_open(rights: Iterable[Rights]) -> bool:
    """On any day, so a period stands against it; see `licences.in_force`."""
    return {bearing for statement in rights for bearing in _bearings(statement)} == {_Bearing.FOR}


def _bearings(rights: Rights) -> set[_Bearing]:
    scope, type_ = (rights.applies_to or "content").casefold(), rights.type or ""
    if scope == "metadata":
        return set()
    found = set(_of_wording(rights.text or "", rights.iri or ""))
    if scope != "content" or pattern(_METADATA).search(type_):
        found.discard(_Bearing.FOR)
    is_withheld = pattern(r"embargo|restricted|private|closed").search(type_)
    if rights.cleared is False or rights.valid_from or rights.valid_until or is_withheld:
        found.add(_Bearing.AGAINST)
    return found


@lru_cache(256)
def _of_wording(text: str, link: str) -> frozenset[_Bearing]:
    return frozenset(_of_clauses(text, link))


def _of_clauses(text: str, link: str) -> Iterator[_Bearing]:
    """Once a statement turns to the metadata, what follows is about that, until it names the content."""
    clauses = pattern(rf"(?<=\w\w\w)\.\s|[;\n]|[.,](?=\s+(?:{_CONTENT}\b|{_METADATA}))").split(text)
    if text.strip() and link and not pattern(r"commons\.org|rightsstatements|eu-repo|/coar/").search(link):
        link = link if pattern(_OPEN_LINK).match(link) else ""  # the page that the words come from
    is_of_content = True
    for clause in filter(str.strip, [*clauses, link]):
        clause = pattern(rf"{_CONTENT}\ and\ (?:its\ )?{_METADATA}|{_METADATA}\ and\ (?={_CONTENT})").sub(
            "content ", clause
        )
        is_of_metadata = bool(pattern(_METADATA).search(clause))
        is_of_content = not is_of_metadata and (
            is_of_content or bool(pattern(rf"\b{_CONTENT}\b").search(clause))
        )
        rest, licences = pattern(f"{_OPEN_LINK}|{_OPEN_NAME}").subn(" ; ", clause)
        rest = pattern(_NO_RESTRICTION).sub(" ", rest)
        if pattern(_RESTRICTION).search(rest) or not (is_of_metadata or _is_harmless(rest)):
            yield _Bearing.AGAINST
        elif licences and is_of_content:
            yield _Bearing.FOR


def _is_harmless(clause: str) -> bool:
    """Whether it says no more than who is to be credited, and that a licence applies."""
    if pattern(rf"\s*{_LINK}\s*").fullmatch(clause):
        return False
    clause = pattern(_LINK).sub(" ", clause)
    clause = pattern(rf"^{_NAMES}(?=(?:(?:©|by\b){_NAMES})*is\ licen)|(?:{_CREDIT}){_NAMES}").sub(" ", clause)
    return set(re.findall(r"\w+", clause.casefold())) <= set(_HARMLESS_WORDS.split())
