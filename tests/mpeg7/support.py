from dataclasses import replace
from functools import cache

from lxml import etree

from tests.strategies import in_id_order
from tocai.schemas.registry import compiled

MPEG7_2004 = {"m": "urn:mpeg:mpeg7:schema:2004", "tocai": "urn:tocai:ns#"}


@cache
def iso_schema(shared, version):
    return compiled(shared / "xsd" / "mpeg7" / f"mpeg7-{version}.xsd")[1]


def assert_iso_valid(shared, data, version="v2"):
    """Valid against ISO's schema (`v1` is 2001, `v2` is 2004), with no reference left dangling."""
    root = etree.fromstring(data)
    iso_schema(shared, version).assertValid(root)
    assert set(root.xpath("//@idref")) <= set(root.xpath("//@id"))


def find(data, path):
    return etree.fromstring(data).xpath(path, namespaces=MPEG7_2004)


def comparable(description):
    """Patching keeps each value where it was, so lists may come back in another order."""
    lists = ("layers", "series", "entities", "relations", "summaries", "warnings")
    metadata = description.metadata
    return (
        replace(in_id_order(description), metadata=None, **dict.fromkeys(lists, ())),
        [set(getattr(description, name)) for name in lists],
        [set(getattr(metadata, name)) for name in metadata.__slots__],
    )
