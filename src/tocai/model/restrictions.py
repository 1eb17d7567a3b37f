"""What a catalogue's words say about who may see a programme.

Where a record speaks of access, wording must be understood to pass, and any other closes the programme. A
wrong "public" cannot be taken back; a wrong "private" is reported, and costs one edit.
"""

import re
from collections.abc import Iterator
from datetime import date, timedelta
from functools import lru_cache
from typing import Literal, NamedTuple

from tocai.model.dates import iso_date
from tocai.model.metadata import Metadata, Rights
from tocai.model.rights import pattern, rights_are_open
from tocai.model.statements import digest

Level = Literal["public", "listed", "private"]

_PUBLIC = r"""
    public(?:ly\ (?:available|accessible)|\ access)? | open(?:\ ?access)? | online(?:\ reading\ room)? | none
    | (?:freely\ )?available(?:\ online|\ to\ (?:all|the\ public))? | free(?:\ access)? | everyone | world
    | (?:(?:this|the)\ )?(?:(?:collection|item|materials?|recording|resource|access)\ )?(?:is\ |are\ )?
      (?:open(?:\ (?:for|to)\ (?:research(?:ers|\ use)?|use|all|(?:the\ )?public(?:\ use)?))?|unrestricted)
      (?:\ without\ restrictions?)? | unrestricted\ (?:online\ )?access
    | (?:there\ (?:are|is)\ )?no\ (?:known\ )?(?:access\ )?(?:restrictions?|embargo)
      (?:\ (?:on|to)\ (?:access|use))?(?:\ (?:to|on)\ this\ \w+)?(?:\ appl(?:y|ies))?
    | not\ (?:restricted|embargoed|under\ embargo) | non.?confidential | öffentlich(?:\ zugänglich)?
    | frei(?:\ zugänglich|er\ zugang)? | openbaar | vrij\ toegankelijk | libre(?:ment\ communicable|\ accès)?
    | público | (?:acc[eè]s|acc?ess?o)\ (?:libre|libero|ouvert|abi?erto|aperto|public|público)
    | info:eu-repo/semantics/openAccess | \S+/coar/access_right/c_abf2 | \S+/access-right/PUBLIC"""
_LISTED = r"""
    listed | (?:metadata|catalogue?|record)\ only(?:\ access)? | \S+/coar/access_right/c_14cb
    | (?:rights\ )?(?:not\ (?:yet\ )?|un)cleared
    | (?:(?:available|access|viewing)\ )?(?:on[\ -]?(?:site|location|campus)|(?:in\ (?:the\ )?)?reading\ room)
      (?:\ (?:access|use|viewing))?(?:\ only)?"""
_COPYRIGHT = r"""
    (?:©|\(c\)|copyright\b).* | all\ rights\ reserved | in\ copyright | \S*rightsstatements\.org/\S+
    | \S*creativecommons\.org/\S+ | CC[\ -]BY[\ \d.-]*(?:(?:NC|ND|SA)[\ \d.-]*)*"""
_EMBARGO = r"""embargo | sperrfrist | /c_f1cf | \bgesperrt\ bis\b
    | \b(?:closed|restricted|sealed|private|withheld|unavailable|not\ (?:be\ )?(?:available|public|published
        |released|shown)|no\ access)\ (?:until|till|through|before)\b
    | \bnot\ (?:before|until)\b"""
_NOT_TO_PUBLISH = r"""\b(?:do\ not|not\ to\ be)\ (?:publish|release|ma[dk]e\ public)
    | \bnot\ for\ (?:publication|public\b)"""
# What is a restriction on access in a statement of any type.
_CLOSED = rf"""
    ^(?:private|restricted|closed|internal)\W*$ | \b(?:restricted|closed|no\ public|private)\ ?access\b
    | \bno\ access\b(?!\ restriction)
    | \baccess(?:\ to\ [\w\ ]{{1,80}}?)?(?:\ is|:)?\ (?:restricted|closed|denied|limited)
    | \b(?:staff|internal)\ (?:use\ |access\ )?only | \bconfidential | \bclosed\ to\b
    | {_NOT_TO_PUBLISH}
    | /coar/access_right/c_16ec | /access-right/(?:NON_PUBLIC|RESTRICTED|SENSITIVE)"""
# Dublin Core's rights have no type, and people write into whichever field there is. So these words make a
# clause one of access, which must then be understood. None of them is usual in terms of use.
_SPEAKS_OF_ACCESS = r"""
    ^(?:restricted(?!\ (?:re-?)?use|\ (?:rights|licen|copy))|closed(?!.caption)|sealed|withdrawn|withheld)\b
    | ^(?:access|viewing)\ (?:only|by|requires?|(?:up)?on\ request|with\ permission|subject\ to)\b
    | \b(?:reading\ room|on.?site|on\ location|campus|community|members|appointment)(?:\ \w+)?\ only\b
    | \bonly\ (?:\w+\ ){0,2}(?:in\ (?:the\ )?reading\ room|on.?site|on\ campus|by\ appointment)
    | \bnot\ (?:open\ to|(?:publicly\ )?(?:available|accessible)\ (?:online|to\ the\ public)|for\ online)\b
    | ^not\ public$ | ^(?:do|must)\ not\ (?:be\ )?(?:shown?|published|released)$ | \bculturally\ sensitive
    | ^(?:rights\ )?(?:not\ (?:yet\ )?|un)cleared$
    | \bpermission\ (?:is\ )?(?:required|needed)\ (?:to|for)\ (?:view|access|listen)
    | \bgesperrt | \bvertraulich | \bnicht\ ?(?:öffentlich|zugänglich) | \binternen\ gebrauch | ^intern$
    | \b(?:eingeschränkter|beschränkter|kein)\ zug(?:ang|riff) | \bzug(?:ang|riff)\ (?:einge|be)schränkt
    | \b(?:acc[eè]s|acc?ess?o|consulta(?:tion)?)\ (?:restr|r[eéi]serv|limit|interdit|ferm|cerr|chius|sur\ pl)
    | \bnon\ (?:communicable|consultable|consultabile) | \bconfiden[ctz]i[ae]l | \bus(?:age|o)\ intern[eo]\b
    | ^(?:privat|privé|privad[oa]|privato|riservato|restringido|restrito)$
    | \b(?:niet|beperkt)\ (?:openbaar|toegankelijk) | \bvertrouwelijk
    | \bdost[eę]p\ (?:jest\ )?(?:zastrze[zż]|ograniczon|zamkni[eę]t|tylko|wy[lł][aą]cznie) | \bpoufn[eya]\b
    | \b(?:ograniczony|zastrze[zż]ony|brak)\ dost[eę]p | \bniedost[eę]pn | \bniepubliczn[eya]\b
    | \bu[zż]ytku\ (?:wewn[eę]trzn|s[lł]u[zż]bow)
    | \b(?:omezen[yý]|uzav[rř]en[yý])\ p[rř][ií]stup
    | \bp[rř][ií]stup\ (?:je\ )?(?:omezen|odep[rř]en|pouze|jen\b)
    | \bnep[rř][ií]stupn | \bneve[rř]ejn | \bnení\ (?:veřejně\ )?přístupn | \bdůvěrn[éýá]\b
    | \bintern[ií]\ pot[rř]eb
    | \b(?:ej|inte|ikke|ikkje)\ (?:(?:offentligt?|allmänt)\ )?(?:til+g[äæj]e?ng(?:e?lig|eleg))
    | \b(?:ej|inte|ikke|ikkje)\ offentl(?:ig|eg)t?\b | \bbegr[äæe]ns[ae][dt]\ (?:åtkomst|til+g[åa]ng|adgang)
    | \b(?:åtkomst|til+g[åa]ng|adgang)(?:en)?\ (?:[äe]r\ )?begr[äæe]ns[ae][dt]
    | \bingen\ (?:åtkomst|tilgang|adgang)\b
    | \bsekretess(?:belag|\b) | \bkonfiden[st]iel | \bfortrolig | \bklausulert?\b | \bunntatt\ offentlighet
    | \binternt?\ bru[kg]\b
    | \b(?:pääsy|saatavuus)\ (?:on\ )?rajoitettu | \brajoitettu\ (?:pääsy|saatavuus) | \bsalassa\ ?pidettävä
    | \bei\ (?:ole\ )?(?:julkinen|(?:julkisesti|yleisön)\ saatavilla) | \bluottamuksellinen
    | \bsisäiseen\ käyttöön
    | \bkorlátozott(?:an)?\ (?:hozzáfér|kutatható) | \bhozzáférés\ korlátozott | \bzárolt\b | \bbizalmas\b
    | \bnem\ (?:nyilvános|hozzáférhető|kutatható)\b | \bbelső\ használat
    | \baccesul\ (?:este\ )?(?:restric|limitat|interzis) | \bacces\ interzis | \bconfiden[țţ]ial
    | \buz\ intern\b
    | \bnu\ este\ (?:accesibil|disponibil)ă?\ public
    | \bπεριορισμ[έε]νης?\ πρ[όο]σβαση | \bπρ[όο]σβαση\ (?:ε[ίι]ναι\ )?περιορισμ[έε]νη
    | \bκλειστ[ήη]\ πρ[όο]σβαση
    | \bεμπιστευτικ | \bαπ[όο]ρρητο\b | \bμη\ (?:δημ[όο]σιο|προσβ[άα]σιμ|διαθ[έε]σιμο\ στο\ κοιν)
    | \bεσωτερικ[ήη]\ χρ[ήη]ση
    | \bacesso\ (?:condicionado|fechado|negado) | \bsigilos[oa]
    | \bn[ãa]o\ (?:dispon|acess)[ií]vel\ ao\ p[úu]blico
    | \b(?:kisitli|sinirli|kapali)\ eri[şs]im | \beri[şs]ime?\ (?:kisitli|kisitlanmi[şs]|sinirli|kapali)
    | \b(?:kamuya|halka)\ (?:kapali|a[çc]ik\ de[ğg]il) | \bhizmete\ özel
    | ^(?:zastrzeżone|prywatne|soukromé|spärrad|sperret|spærret|yksityinen|restric[țţt]ionat|gizli)$
    | (?:закрытый|ограниченный)\ доступ | доступ\ (?:закрыт|ограничен) | 非公開 | 不公[开開] | 비공개"""
# In a note, these words may be about the note itself, as in "Confidential: the donor's address".
_NOTE_LABEL = r"confiden[ctz]i[ae]l|vertraulich|vertrouwelijk|(?:staff|internal)\ (?:use\ )?only"
_OF_THE_NOTE = rf"""(?:{_NOTE_LABEL})\W+(?!until|till|bis\b)\w
    | do\ not\ (?:publish|release)\ (?:[\w'’]+\ ){{0,3}}(?:note|name|address|phone|number|detail)"""
_LEAD_IN = rf"""(?:(?:this|the|item|programme|film|recording|material|status|is|now|still|currently|strictly
    |partly|partially|under|{_NOTE_LABEL})\W+){{0,6}}"""
_SAYS_CLOSED = r"(?:private|hidden|suppressed|on\ hold|not\ for\ (?:release|access))(?:\W*$|\ [-–(])"
_RESTRICTS = "|".join((_SAYS_CLOSED, _EMBARGO, _CLOSED, _SPEAKS_OF_ACCESS)).replace("^", "")
_OPENS_RESTRICTION = f"{_LEAD_IN}(?!{_OF_THE_NOTE})(?:{_RESTRICTS})"
_BETWEEN_CLAUSES = r"(?:(?<=\w{4})|(?<=\d\.\d))\.\s+(?!\d)|[;\n]"
_DAY = r"""\d{4}-\d\d(?:-\d\d(?:T[\d:.+Z-]+)?)? | \d{4}/\d\d/\d\d | \d\d?[./-]\d\d?[./-]\d{4}
    | (?:\d\d?(?:st|nd|rd|th)?\ )?(?:jan|feb|ma[ry]|apr|ju[nl]|aug|sep|oct|nov|dec)[a-z]*\.?,?
      \ (?:\d\d?(?:st|nd|rd|th)?,?\ )?\d{4}
    | (?<!\d)\d{4}(?!\d)"""
# With any other word, such as "or the donor's death", the date may not be all that it waits for.
_EMBARGO_WORDS = """
    access an and are available be before bis closed collection date embargo embargoed embargoend end ends eu
    for from gesperrt in info is item lifts material materials no not of on private programme public published
    recording release released remains repo research researchers restricted sealed shown sperrfrist the this
    through till to unavailable under until will withheld"""


class Restriction(NamedTuple):
    """It limits access to `level`: for good, or else before the day `lifts`."""

    level: Level
    words: str
    lifts: date | None = None
    is_embargo: bool = False
    is_understood: bool = True
    digest: str = ""  # of the statement, if that is not the programme's own `access` or `embargo`


def restrictions_in(metadata: Metadata) -> list[Restriction]:
    found = [each for words in metadata.access for each in _of_words(words, is_of_access=True)]
    found += [_embargo(words) for words in metadata.embargo if not pattern(_PUBLIC).fullmatch(words)]
    for rights in metadata.rights:
        found += _digested(rights)
    for stated in metadata.dates:
        if pattern(r"embargo(?!.?start)").search(f"{stated.type} {stated.value}"):
            found.append(_embargo(stated.value)._replace(digest=digest("dates", stated)))
    if any(each.lifts for each in found):  # a record may say "embargoed" in one place and the date in another
        found = [each for each in found if not pattern(r"\S*(?:embargo|/c_f1cf)\w*\W*").fullmatch(each.words)]
    return found


@lru_cache(4096)
def restriction_in_note(text: str) -> str | None:
    """Of words under a heading such as `Status`, the clause that opens with a restriction.

    Such a word further in, as in "the oil embargo", is about something else, unless it forbids publishing.
    """
    for clause in pattern(_BETWEEN_CLAUSES).split(text):
        if pattern(_OPENS_RESTRICTION).match(clause := " ".join(clause.split())):
            return clause
        order = pattern(_NOT_TO_PUBLISH).search(clause)
        if order and not pattern(_OF_THE_NOTE).match(clause, order.start()):
            return clause[order.start() :]
    return None


def lifting_day(period: str, *, at_its_start: bool = False) -> date | None:
    """The day itself. An embargo until a month or a year lasts through it."""
    try:
        year, *rest = map(int, iso_date(period)[:10].split("-"))
        if len(rest) == 2 or at_its_start:
            return date(year, *(*rest, 1, 1)[:2])
        last_month = date(year, rest[0] if rest else 12, 1)
        return (last_month + timedelta(31)).replace(day=1) if year > 999 else None
    except (ValueError, OverflowError):
        return None


@lru_cache(4096)  # an archive's programmes share a few statements
def _digested(rights: Rights) -> tuple[Restriction, ...]:
    return tuple(each._replace(digest=digest("rights", rights)) for each in _of_rights(rights))


@lru_cache(256)
def end_of_embargo(rights: Rights) -> date | None:
    """The day that it lifts, if the statement is an embargo and says nothing else."""
    days = [each.lifts for each in _of_rights(rights)]
    is_bare = _words_beside_days(rights.text or "") <= set(_EMBARGO_WORDS.split())
    is_bare &= not rights.iri or bool(pattern(_EMBARGO).search(rights.iri))
    return max(filter(None, days)) if is_bare and days and all(days) else None


def _words_beside_days(text: str) -> set[str]:
    return set(re.findall(r"\w+", pattern(_DAY).sub(" ", text).casefold()))


def _of_rights(rights: Rights) -> Iterator[Restriction]:
    type_ = rights.type or ""
    words = rights.text or rights.iri or type_
    is_embargo = "embargo" in type_.casefold()
    is_of_access = bool(pattern(r"access(?!i)|^(?:restrict\w+|private|closed|visibility)$").search(type_))
    said = [
        each
        for text in filter(None, (rights.text, rights.iri))
        if text == words or not is_of_access or pattern(r"eu-repo|access.right").search(text)
        for each in _of_words(text, is_of_access=is_of_access)
    ]
    if rights.cleared is False:
        yield Restriction("listed", "rights not cleared")
    # The period of a licence is when it holds; that of a restriction is when the programme is kept back.
    if rights.valid_from and (is_embargo or is_of_access) and _is_permission(rights):
        yield _embargo(f"not before {rights.valid_from}")
    elif rights.valid_until and (is_embargo or said or (is_of_access and words == type_)):
        yield _embargo(f"until {rights.valid_until}")
        yield from (each for each in said if each.lifts)
    elif is_embargo and not pattern(_PUBLIC).fullmatch(words):
        yield _embargo(words)
    else:
        yield from said


def _is_permission(rights: Rights) -> bool:
    is_open = rights_are_open([Rights(rights.text, rights.iri)])
    return is_open or bool(pattern(_PUBLIC).fullmatch(rights.text or rights.iri or ""))


def _of_words(text: str, *, is_of_access: bool) -> Iterator[Restriction]:
    for clause in pattern(_BETWEEN_CLAUSES).split(text):
        clause = " ".join(clause.split()).rstrip(".")
        if not clause or pattern(_PUBLIC).fullmatch(clause):
            continue
        must_be_understood = is_of_access or pattern(_SPEAKS_OF_ACCESS).search(clause)
        if pattern(_EMBARGO).search(clause):
            yield _embargo(clause)
        elif pattern(_CLOSED).search(clause):
            yield Restriction("private", clause)
        elif must_be_understood and pattern(_LISTED).fullmatch(clause):
            yield Restriction("listed", clause)
        elif must_be_understood and not _is_of_use(clause):
            yield Restriction("private", clause, is_understood=False)


def _is_of_use(clause: str) -> bool:
    is_copyright = pattern(_COPYRIGHT).fullmatch(clause) and not pattern(_SPEAKS_OF_ACCESS).search(clause)
    return bool(is_copyright) or _is_permission(Rights(clause))


def _embargo(words: str) -> Restriction:
    rest = _words_beside_days(words)
    days = [lifting_day(each, at_its_start="before" in rest) for each in pattern(_DAY).findall(words)]
    is_plain = rest <= set(_EMBARGO_WORDS.split()) and (len(days) > 1 or "from" not in rest)
    lifts = max(filter(None, days)) if days and all(days) and is_plain else None
    return Restriction("private", words, lifts, is_embargo=True, is_understood=lifts is not None)
