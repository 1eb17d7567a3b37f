"""The user's copies of ISO's schemas, which are not ours to ship."""

import os
import shutil
import tempfile
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any
from urllib.parse import quote, unquote, urlsplit

from lxml import etree
from platformdirs import user_config_path

from tocai.errors import InputError, NotFoundError, UnavailableError

_XSD = "{http://www.w3.org/2001/XMLSchema}"
_XML_NAMESPACE = "http://www.w3.org/XML/1998/namespace"
_XML_ATTRIBUTES = Path(__file__).with_name("xml-lang.xsd")
_MAIN = "schema.xsd"


@dataclass(frozen=True, slots=True)
class Registered:
    namespace: str
    path: Path


def schemas_folder() -> Path:
    return Path(os.environ.get("TOCAI_SCHEMAS") or user_config_path("tocai") / "schemas")


def list_schemas() -> tuple[Registered, ...]:
    found = sorted(schemas_folder().glob(f"*/{_MAIN}"))
    return tuple(
        Registered(unquote(path.parent.name), path) for path in found if not path.parent.name.startswith(".")
    )


def registered_schema(namespace: str) -> Path | None:
    return next((each.path for each in list_schemas() if each.namespace == namespace), None)


def add_schema(path: str | os.PathLike[str]) -> Registered:
    """Keep a copy of a schema and of the files that it includes, in place of any for its namespace."""
    files = _gathered(Path(path))
    namespace = compiled(Path(path))[0]
    if not namespace:
        raise InputError(f"{path}: the schema has no target namespace; pass it with --schema instead")
    target = schemas_folder() / quote(namespace, safe="").replace(".", "%2E")
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".", dir=target.parent) as scratch:
            staged = Path(scratch, "new")
            staged.mkdir()
            for name, data in files.items():
                (staged / name).write_bytes(data)
            if target.exists():
                target.rename(Path(scratch, "old"))
            staged.rename(target)
    except OSError as error:
        raise UnavailableError(
            f"{target.parent}: {error.strerror}; set TOCAI_SCHEMAS to a folder you can write"
        ) from None
    return Registered(namespace, target / _MAIN)


def remove_schema(namespace: str) -> Registered:
    """Forget a schema, named by its namespace or the end of that, such as `2004`."""
    known = list_schemas()
    found = [each for each in known if each.namespace == namespace]
    found = found or [each for each in known if each.namespace.endswith(f":{namespace}")]
    if len(found) != 1:
        raise NotFoundError(f"no one schema is registered for {namespace!r}; see `tocai schemas list`")
    shutil.rmtree(found[0].path.parent)
    return found[0]


def compiled(path: Path) -> tuple[str, etree.XMLSchema]:
    """A schema's namespace and validator, made without the network."""
    return _compiled(tuple(_gathered(path).items()), str(path))


@lru_cache(maxsize=4)
def _compiled(files: tuple[tuple[str, bytes], ...], name: str) -> tuple[str, etree.XMLSchema]:
    parser = _parser()
    parser.resolvers.add(_Among(dict(files)))
    root = etree.fromstring(dict(files)[_MAIN], parser, base_url=_MAIN)
    try:
        return root.get("targetNamespace", ""), etree.XMLSchema(root)
    except etree.XMLSchemaParseError as error:
        cause = " ".join(str(error).split())[:300]
        raise InputError(f"{name}: the schema does not compile ({cause}); give its main file") from None


class _Among(etree.Resolver):
    def __init__(self, files: dict[str, bytes]) -> None:
        self._files = files

    def resolve(self, url: str, *context: Any) -> Any:
        return self.resolve_string(self._files.get(url, b"<missing/>"), context[-1], base_url=url)


def _parser() -> etree.XMLParser:
    return etree.XMLParser(load_dtd=False, no_network=True)


def _gathered(main: Path) -> dict[str, bytes]:
    """A schema's files under plain names, each referring to the others by those."""
    names = {main.resolve(): _MAIN}
    files: dict[str, bytes] = {}
    waiting = [main]
    while waiting:
        path = waiting.pop()
        root = _schema_root(path)
        for link in root.iterchildren(f"{_XSD}import", f"{_XSD}include", f"{_XSD}redefine"):
            linked = _linked(path, link)
            if linked is not None:
                if linked not in names:
                    names[linked] = f"part-{len(names)}.xsd"
                    waiting.append(linked)
                link.set("schemaLocation", names[linked])
        files[names[path.resolve()]] = etree.tostring(root)
    return files


def _linked(path: Path, link: etree._Element) -> Path | None:
    location = link.get("schemaLocation")
    if link.get("namespace") == _XML_NAMESPACE:
        return _XML_ATTRIBUTES.resolve()
    if location is None:
        return None
    address = urlsplit(location.replace("\\", "/"))
    # What a schema names by a web address is looked for beside it.
    return (path.parent / (Path(address.path).name if address.netloc else unquote(address.path))).resolve()


def _schema_root(path: Path) -> etree._Element:
    try:
        root = etree.fromstring(path.read_bytes(), _parser())
    except OSError as error:
        raise InputError(
            f"{path}: {error.strerror}; keep a schema and the files it includes together"
        ) from None
    except etree.XMLSyntaxError as error:
        raise InputError(f"{path}, line {error.lineno}: not well-formed XML; give an .xsd file") from None
    if root.tag != f"{_XSD}schema":
        raise InputError(f"{path}: not an XML Schema; give an .xsd file")
    return root
