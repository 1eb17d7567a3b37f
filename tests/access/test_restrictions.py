"""What records and people say about access, and which of them holds."""

from datetime import date

import pytest

import tocai
from tocai.errors import InputError
from tocai.model import Date, Description, Metadata, Rights
from tocai.model.access import Access, access_of
from tocai.model.merging import with_revision

PUBLIC, LISTED, PRIVATE = Access(), Access("listed"), Access("private")


def until(day):
    return Access("public", date.fromisoformat(day))


def of_access(words, **more):
    return Rights(words, type="access", **more)


@pytest.mark.parametrize(
    ("rights", "expected"),
    [
        (Rights("© 1998 Example Broadcasting. All rights reserved."), PUBLIC),
        (Rights("In copyright; reproduction only with permission", type="use"), PUBLIC),
        (Rights("For private study and research"), PUBLIC),
        (Rights("No access restrictions"), PUBLIC),
        (Rights(iri="http://rightsstatements.org/vocab/InC/1.0/"), PUBLIC),
        (Rights("Licensed", valid_until="2030"), PUBLIC),
        (of_access("Public"), PUBLIC),
        (of_access("Online Reading Room"), PUBLIC),
        (of_access("The collection is open for research."), PUBLIC),
        (of_access("There are no restrictions on access to this collection."), PUBLIC),
        (of_access("CC BY 4.0"), PUBLIC),
        (of_access("Copyright Example Archive. All rights reserved"), PUBLIC),
        (of_access("Open access", iri="https://archive.example/terms"), PUBLIC),
        (Rights("No embargo", type="embargo"), PUBLIC),
        (of_access("On Location"), LISTED),
        (of_access("Available on-site only."), LISTED),
        (Rights("CC BY 4.0", cleared=False), LISTED),
        (of_access("Private"), PRIVATE),
        (of_access("Restricted"), PRIVATE),
        (of_access("Ask the curator"), PRIVATE),
        (of_access("Open; ask the curator about reel 2"), PRIVATE),
        (of_access("Not public"), PRIVATE),
        (Rights("Access is restricted to staff"), PRIVATE),
        (Rights("Embargoed"), PRIVATE),
        (Rights("Embargoed from 2001"), PRIVATE),
        (Rights("Embargoed until 01/02/2001"), PRIVATE),
        (Rights("Closed until 2001 or the donor's death"), PRIVATE),
        (Rights(iri="info:eu-repo/semantics/closedAccess"), PRIVATE),
        (Rights(type="embargo", valid_from="2001"), PRIVATE),
        (of_access("Embargoed until 2035"), until("2036-01-01")),
        (Rights("Closed until 1 March 2035."), until("2035-03-01")),
        (Rights("CC BY 4.0. Under embargo until Feb. 2035"), until("2035-03-01")),
        (Rights("2035-06-30", type="Embargo"), until("2035-06-30")),
        (of_access("Restricted", valid_until="2035-06-30"), until("2035-06-30")),
        (Rights("CC BY 4.0", type="embargo", valid_from="2035-01-01"), until("2035-01-01")),
    ],
)
def test_wording(rights, expected):
    assert access_of(Description(metadata=Metadata(rights=(rights,)))) == expected


@pytest.mark.parametrize("type", [None, "use and reproduction", "access"])
@pytest.mark.parametrize(
    ("words", "expected"),
    [
        ("Gesperrt", PRIVATE),
        ("Accès restreint", PRIVATE),
        ("Acceso restringido", PRIVATE),
        ("Niet openbaar", PRIVATE),
        ("非公開", PRIVATE),
        ("Restricted: contains personal data", PRIVATE),
        ("Closed for 75 years", PRIVATE),
        ("Viewing by appointment only", PRIVATE),
        ("© Example Archive, not available online", PRIVATE),
        ("In copyright. Reading room only", LISTED),
        ("Not cleared", LISTED),
        ("Accès libre", PUBLIC),
        ("Non-confidential", PUBLIC),
    ],
)
def test_words_about_access_hold_in_a_statement_of_any_type(words, type, expected):
    assert access_of(Description(metadata=Metadata(rights=(Rights(words, type=type),)))) == expected


@pytest.mark.parametrize(
    "words",
    [
        "Restricted use: no commercial reproduction",
        "Closed captions © Example Broadcasting",
        "Must not be published without permission",
        "Access courtesy of the Example Archive, for educational use only",
        "Alle Rechte vorbehalten",
        "Tous droits réservés",
        "Tutti i diritti riservati",
    ],
)
def test_terms_of_use_close_nothing(words):
    assert access_of(Description(metadata=Metadata(rights=(Rights(words),)))) == PUBLIC


def test_an_embargo_may_have_its_date_elsewhere_and_lifts_on_it():
    metadata = Metadata(
        rights=(Rights(iri="info:eu-repo/semantics/embargoedAccess"),),
        dates=(Date("info:eu-repo/date/embargoEnd/2035-01-02"),),
        access=("listed",),
    )
    access = access_of(Description(metadata=metadata))
    assert [access.on(date(2035, 1, day)) for day in (1, 2)] == ["private", "listed"]


@pytest.fixture
def archive(tmp_path):
    with tocai.Archive(tmp_path / "archive") as archive:
        yield archive


@pytest.fixture
def add(archive, tmp_path):
    def add(condition, title="Harbour"):
        (tmp_path / "a.xml").write_text(
            f'<mods xmlns="http://www.loc.gov/mods/v3"><titleInfo><title>{title}</title></titleInfo>'
            '<identifier type="local">EX-1</identifier>'
            f'<accessCondition type="restriction on access">{condition}</accessCondition></mods>'
        )
        [outcome] = archive.add(tmp_path / "a.xml")
        return [each for each in outcome.notices if each.startswith("access")], in_force(archive)

    return add


def in_force(archive):
    return access_of(archive.description("a"))


def test_a_person_outranks_a_record_until_it_says_something_new(archive, add):
    assert add("Private") == (["access: private, since it says 'Private'"], PRIVATE)
    archive.edit("a").set_metadata(access="Public")
    assert add("Private") == add("Private", "Harbour, retitled") == ([], PUBLIC)
    [notice], access = add("Withdrawn at the family's request")
    assert access == PRIVATE and "unclear" in notice
    assert add("Open") == (["access: now public"], PUBLIC)
    assert add("Private")[1] == PRIVATE


def test_a_new_version_that_opens_the_programme_says_so(add):
    add("Private")
    assert add("Public") == (["access: now public"], PUBLIC)


def test_a_record_does_not_open_what_a_person_closed(archive, add):
    add("Private")
    archive.edit("a").set_metadata(access="private")
    assert add("Open") == ([], PRIVATE)
    archive.edit("a").set_metadata(access=None)
    assert in_force(archive) == PUBLIC


def test_access_and_embargo_are_set_apart(archive, add):
    add("Embargoed until 2135-01-01")
    archive.edit("a").set_metadata(access="listed")
    assert in_force(archive) == Access("listed", date(2135, 1, 1))
    archive.edit("a").set_metadata(embargo="2 March 2130")
    assert in_force(archive) == Access("listed", date(2130, 3, 2))
    archive.edit("a").set_metadata(embargo=None)
    assert in_force(archive) == LISTED
    for slip in ({"access": "privat"}, {"embargo": "soon"}, {"embargo": "01/02/2035"}):
        with pytest.raises(InputError, match="not '"):
            archive.edit("a").set_metadata(**slip)


def test_a_harvested_restriction_is_not_lost_in_a_clash():
    def with_rights(*rights):
        return Description(metadata=Metadata(rights=rights))

    merged, clashes = with_revision(
        with_rights(Rights("Ours")), with_rights(), with_rights(of_access("Closed"))
    )
    assert (access_of(merged), clashes) == (PRIVATE, ["rights"])


def test_the_faulty_records_are_closed_and_say_so(archive, shared):
    outcomes = archive.add(*sorted((shared / "faults/records").glob("*.xml")))
    assert [each.notices[-1].split(",")[0] for each in outcomes] == [
        "access: embargoed until 2036-01-01",
        "access: private",
        "access: embargoed until 2035-01-01",
    ]
    assert archive.as_visitor().count() == 0


@pytest.mark.parametrize(
    ("closed", "of_use"),
    [
        (
            "Dostęp zastrzeżony|Materiał niedostępny publicznie",
            "Wszelkie prawa zastrzeżone|Dostęp nieograniczony",
        ),
        ("Omezený přístup|Neveřejné", "Všechna práva vyhrazena|Neomezený přístup"),
        (
            "Ej tillgänglig för allmänheten|Begränsad åtkomst",
            "Alla rättigheter förbehållna|Obegränsad åtkomst",
        ),
        ("Ikke offentligt tilgængelig|Begrænset adgang", "Alle rettigheder forbeholdes|Ubegrænset adgang"),
        ("Ikke tilgjengelig|Begrenset tilgang", "Alle rettigheter forbeholdt|Ingen tilgangsbegrensninger"),
        ("Pääsy rajoitettu|Ei julkinen", "Kaikki oikeudet pidätetään|Vapaasti saatavilla"),
        ("Korlátozott hozzáférés|Nem nyilvános", "Minden jog fenntartva|Korlátlan hozzáférés"),
        ("Acces restricționat|Confidențial", "Toate drepturile rezervate|Acces nerestricționat"),
        ("Περιορισμένη πρόσβαση|ΕΜΠΙΣΤΕΥΤΙΚΟ", "Με επιφύλαξη παντός δικαιώματος|Απεριόριστη πρόσβαση"),
        ("Acesso restrito|Não disponível ao público", "Todos os direitos reservados|Acesso irrestrito"),
        ("Kısıtlı erişim|ERİŞİME KAPALI", "Tüm hakları saklıdır|Erişim kısıtlaması yoktur"),
    ],
)
def test_untyped_rights_in_other_languages(closed, of_use):
    for wordings, expected in ((closed, PRIVATE), (of_use, PUBLIC)):
        for words in wordings.split("|"):
            assert access_of(Description(metadata=Metadata(rights=(Rights(words),)))) == expected, words
