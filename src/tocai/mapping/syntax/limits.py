"""Limits of XML that callers check without loading its parser."""

import re

MAX_XML_BYTES = 256 * 2**20  # a ten-hour description with every descriptor takes about 20 MB

# XML 1.0 has no way to write these, not even as references.
UNWRITABLE = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
