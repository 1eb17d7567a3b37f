import os
from functools import cache

import pytest
from lxml import etree


def require(available, what):
    """Skip for a user who lacks something; fail in CI, which must have it all."""
    if not available:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"needs {what}")


def told(outcomes):
    return [(outcome.status, outcome.id) for outcome in outcomes]


class _Offline(etree.Resolver):
    """Finds what a schema imports by web address through the catalogue beside the schemas."""

    def __init__(self, folder):
        entries = etree.parse(folder / "catalog.xml").iterfind("*[@uri]")
        self.files = {
            entry.get("systemId") or entry.get("name"): folder / entry.get("uri") for entry in entries
        }

    def resolve(self, url, id, context):
        return self.resolve_filename(str(self.files[url]), context) if url in self.files else None


@cache
def official_schema(shared, path):
    parser = etree.XMLParser(no_network=True)
    parser.resolvers.add(_Offline(shared / "xsd"))
    return etree.XMLSchema(etree.parse(shared / "xsd" / path, parser))
