from functools import cache

from lxml import etree

from tocai.schemas.registry import compiled

MPEG7_2004 = {"m": "urn:mpeg:mpeg7:schema:2004", "tocai": "urn:tocai:ns#"}


@cache
def _iso(shared, version):
    return compiled(shared / "xsd" / "mpeg7" / f"mpeg7-{version}.xsd")[1]


def assert_iso_valid(shared, data, version="v2"):
    """Valid against ISO's schema (`v1` is 2001, `v2` is 2004), with no reference left dangling."""
    root = etree.fromstring(data)
    _iso(shared, version).assertValid(root)
    assert set(root.xpath("//@idref")) <= set(root.xpath("//@id"))


def find(data, path):
    return etree.fromstring(data).xpath(path, namespaces=MPEG7_2004)
