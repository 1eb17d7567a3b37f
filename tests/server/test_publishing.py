import pytest
from lxml import etree
from rdflib import DC, RDF, Graph, Literal, Namespace, URIRef

import tocai
from tests.archive.samples import pbcore, write
from tests.server.serving import WRITER, client_of
from tests.support import official_schema
from tocai.cli.main import main
from tocai.mapping import formats
from tocai.mapping.document import Document
from tocai.model import Rights
from tocai.model.licences import rights_iri
from tocai.schemas.profile import profile_fault

EDM, ORE = (
    Namespace("http://www.europeana.eu/schemas/edm/"),
    Namespace("http://www.openarchives.org/ore/terms/"),
)
BY_SA, IN_COPYRIGHT = (
    "http://creativecommons.org/licenses/by-sa/4.0/",
    "http://rightsstatements.org/vocab/InC/1.0/",
)
SITE, MATCH, PERSON = "https://archive.example", "/api/descriptions/match", "http://viaf.org/viaf/1"


@pytest.fixture
def catalogued(match_archive, tmp_path):
    with tocai.Archive(match_archive) as archive:
        archive.edit("match").set_metadata(
            title="Cup <final>",
            genres=["Sport"],
            agents=[{"name": "A director", "iri": PERSON}],
            rights=[{"text": "CC BY-SA 4.0"}],
        )
        for id, access in (("listed", "listed"), ("kept", "private")):
            archive.add(write(tmp_path / f"{id}.xml", pbcore("A tape", id)))
            archive.edit(id).set_metadata(access=access)
    return match_archive


@pytest.fixture
def visitor(catalogued):
    with client_of(catalogued, public=True, base_url=SITE, name="City Archive", aggregator="Hub") as client:
        yield client


def harvested(client, prefix):
    reply = client.get("/oai", params={"verb": "ListRecords", "metadataPrefix": prefix})
    return etree.fromstring(reply.content).findall(".//{*}metadata/*")


@pytest.mark.parametrize(
    ("prefix", "schema", "places"),
    [
        ("oai_dc", "oai/oai_dc.xsd", ["{*}identifier", "{*}relation", "{*}publisher", "{*}rights"]),
        (
            "mods",
            "mods/mods-3-8.xsd",
            [
                "{*}location/{*}url[@usage='primary display']",
                "{*}location/{*}url[@access='preview']",
                "{*}recordInfo/{*}recordContentSource",
                "{*}accessCondition[@type='use and reproduction']",
            ],
        ),
        (
            "pbcore",
            "pbcore/pbcore-2.1.xsd",
            ["{*}pbcoreIdentifier", ".//{*}instantiationLocation", "{*}pbcoreAnnotation", ".//{*}rightsLink"],
        ),
        (
            "ebucore",
            "ebucore/ebucore.xsd",
            [
                ".//{*}identifier/*",
                ".//{*}locator",
                "{*}metadataProvider//{*}organisationName",
                ".//{*}rightsLink",
            ],
        ),
    ],
)
def test_a_record_has_a_page_a_preview_a_provider_and_rights(visitor, shared, prefix, schema, places):
    records = harvested(visitor, prefix)
    for record in records:
        official_schema(shared, schema).assertValid(etree.fromstring(etree.tostring(record)))
    pages, previews, providers, rights = (
        [each.text for each in records[0].iterfind(path)] for path in places
    )
    assert f"{SITE}/programmes/match" in pages and "City Archive" in providers and BY_SA in rights
    [preview] = (link for link in previews if link and link.startswith(SITE))
    assert visitor.get(preview.removeprefix(SITE)).headers["content-type"] == "image/jpeg"
    assert visitor.get("/programmes/match").headers["location"] == f"{SITE}/#/programme/match"
    listed = etree.tostring(records[1]).decode()
    assert len(records) == 2 and "/programmes/listed" in listed and "/api/" not in listed


def test_mpeg7_links_to_the_page_the_preview_and_the_media(visitor, shared):
    match, listed = (etree.tostring(record) for record in harvested(visitor, "mpeg7"))
    links = [
        [each.text for each in etree.fromstring(record).iterfind(".//{*}RelatedMaterial//{*}MediaUri")]
        for record in (match, listed)
    ]
    assert links[1] == [f"{SITE}/programmes/listed"]
    assert links[0][::2] == [f"{SITE}/programmes/match", f"{SITE}{MATCH}/media"]
    assert visitor.get(links[0][1].removeprefix(SITE)).headers["content-type"] == "image/jpeg"
    assert Document.parse(match).description == Document.parse(visitor.get(MATCH).content).description
    for record in (match, listed):
        assert profile_fault(etree.fromstring(record)) is None
        official_schema(shared, "mpeg7/mpeg7-v2.xsd").assertValid(etree.fromstring(record))


def test_edm_has_europeanas_mandatory_elements_in_its_order(visitor):
    record = harvested(visitor, "edm")[0]
    graph = Graph().parse(data=etree.tostring(record), format="xml")
    aggregation = graph.value(None, RDF.type, ORE.Aggregation)
    work = graph.value(aggregation, EDM.aggregatedCHO)
    assert (work, RDF.type, EDM.ProvidedCHO) in graph and (URIRef(PERSON), RDF.type, EDM.Agent) in graph
    said = [graph.value(work, name) for name in (DC.title, DC.type, EDM.type, DC.creator)]
    assert said == [Literal("Cup <final>"), Literal("Sport"), Literal("VIDEO"), URIRef(PERSON)]
    names = [etree.QName(child).localname for child in record.find("{*}Aggregation")]
    assert names == [
        "aggregatedCHO",
        "dataProvider",
        "isShownAt",
        "isShownBy",
        "object",
        "provider",
        "rights",
    ]
    _, provider, _, media, _, aggregator, rights = (
        str(graph.value(aggregation, EDM[name])) for name in names
    )
    assert (provider, aggregator, rights) == ("City Archive", "Hub", BY_SA)
    assert visitor.get(media.removeprefix(SITE)).headers["content-type"] == "video/mp4"
    back = formats.read(etree.tostring(record), name="a.rdf").records[0]
    assert (back.format, back.description.title) == ("edm", "Cup <final>")
    assert [(agent.name, agent.iri) for agent in back.description.metadata.agents] == [("A director", PERSON)]


def test_a_download_of_a_kept_record_gains_no_links(visitor):
    assert SITE not in visitor.get("/api/descriptions/listed?format=pbcore", headers=WRITER).text
    assert SITE in visitor.get("/api/descriptions/listed?format=edm").text


def test_check_says_what_each_published_record_lacks(catalogued, capsys):
    with tocai.Archive(catalogued) as archive:
        found = archive.check_for("europeana")
        assert found.keys() == {"match", "listed"} and found["match"] == []
        assert [lack.split()[1] for lack in found["listed"]] == ["subject,", "type", "rights", "that"]
        archive.edit("match").set_metadata(rights=[{"iri": "https://rightsstatements.org/page/NoC-US/1.0/"}])
        assert archive.check_for("europeana")["match"] and not archive.check_for("DPLA")["match"]
    assert main(["check", "--for", "dpla", "--archive", str(catalogued)]) == 1
    assert capsys.readouterr().out.startswith("listed: lacks a rights IRI")


@pytest.mark.parametrize(
    ("statements", "iri"),
    [
        ([Rights(iri="https://creativecommons.org/licenses/by-sa/4.0/deed.de")], BY_SA),
        ([Rights("Creative Commons Attribution-ShareAlike 4.0"), Rights(holder="The city")], BY_SA),
        ([Rights("CC BY-NC-ND 3.0 DE")], "http://creativecommons.org/licenses/by-nc-nd/3.0/de/"),
        ([Rights(iri="https://creativecommons.org/licenses/by-nc/4.0")], BY_SA.replace("sa", "nc")),
        ([Rights("Public domain")], "http://creativecommons.org/publicdomain/mark/1.0/"),
        ([Rights("In Copyright"), Rights("CC BY 4.0")], IN_COPYRIGHT),
        ([Rights("In copyright. Contains public domain footage.")], IN_COPYRIGHT),
        ([Rights(iri="https://rightsstatements.org/page/InC/1.0/?language=en")], IN_COPYRIGHT),
        ([Rights("CC BY")], None),
        ([Rights("Metadata: CC0")], None),
        ([Rights("Not CC BY 4.0")], None),
        ([Rights("CC BY 4.0"), Rights("CC BY-NC 4.0")], None),
        ([Rights("CC BY-NC 4.0", cleared=False)], None),
        ([Rights("CC BY 4.0"), Rights("Embargoed until 2035")], None),
        ([], None),
    ],
)
def test_a_rights_iri_never_grants_more_than_the_statements(statements, iri):
    assert rights_iri(statements) == iri


def test_each_representation_has_its_own_tag_and_is_not_sent_twice(visitor):
    addresses = [f"{MATCH}?format={name}" for name in formats.FORMATS]
    addresses += [f"{MATCH}/{part}" for part in ("summary", "contents", "metadata", "thumbnail", "media")]
    tags = {}
    for address in [*addresses, "/iiif/match/manifest"]:
        for who, headers in (("visitor", {}), ("staff", WRITER)):
            tag = tags[address, who] = visitor.get(address, headers=headers).headers["etag"]
            again = visitor.get(address, headers=headers | {"If-None-Match": f'"other", W/{tag}'})
            assert (again.status_code, again.content, again.headers["etag"]) == (304, b"", tag)
    assert len({tags[address, "staff"] for address in addresses[: len(formats.FORMATS)]}) == len(
        formats.FORMATS
    )
    as_json = f"{MATCH}?format=json"
    assert tags[addresses[0], "staff"] == '"2"' != tags[addresses[0], "visitor"]
    guard = WRITER | {"If-Match": tags[as_json, "staff"]}
    assert visitor.patch(f"{MATCH}/metadata", json={"genres": []}, headers=guard).status_code == 200
    assert visitor.get(as_json, headers={"If-None-Match": tags[as_json, "visitor"]}).status_code == 200


@pytest.mark.parametrize("settings, status", [({"public": True}, 404), ({"host": "0.0.0.0"}, 303)])
def test_a_hidden_and_a_missing_programme_lead_to_the_same_page(match_archive, settings, status):
    with tocai.Archive(match_archive) as archive:
        archive.set_fields("match", access="private")
    with client_of(match_archive, **settings) as client:
        hidden, missing = (client.get(f"/programmes/{id}") for id in ("match", "other"))
    assert hidden.status_code == missing.status_code == status
    assert hidden.text.replace("match", "other") == missing.text
    assert "/#/programme/match" in hidden.headers.get("location", hidden.text)
    assert "json" not in hidden.headers.get("content-type", "")
