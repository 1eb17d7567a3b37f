"""Turning the bytes of a text file or an old tag into text."""

import re
from typing import NamedTuple

# What editors and spreadsheets save. With all that chardet knows, a short file's few accents fit too many.
_COMMONEST = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252")
_ENCODINGS = (
    *_COMMONEST,
    *("mac-roman", "cp1250", "iso8859-2", "cp1257", "cp1254"),  # Latin
    *("cp1251", "koi8-r", "cp1253", "cp1255", "cp1256", "cp874"),  # Cyrillic, Greek, Hebrew, Arabic, Thai
    *("gb18030", "big5hkscs", "cp932", "euc-jis-2004", "cp949"),  # Chinese, Japanese, Korean
)
# Times are most of a log or a caption file, and drown out its language.
_TIMES = re.compile(rb"[\d\s:,.>-]{4,}")


class Decoded(NamedTuple):
    text: str
    encoding: str

    @property
    def is_guess(self) -> bool:
        """Unicode shows itself beyond doubt. Any other encoding is told by how likely its text is.

        A word or two can be too little to tell by.
        """
        return not self.encoding.startswith(("ascii", "utf"))


def decode(data: bytes) -> Decoded:
    import chardet

    words = _TIMES.sub(b" ", data)
    # An accent or two show no language: among all encodings, one such Windows-1252 file in ten is misread.
    among = _ENCODINGS if len(words.translate(None, bytes(range(128)))) > 2 else _COMMONEST
    found = chardet.detect(words, max_bytes=len(words) + 1, include_encodings=among, compat_names=False)
    encoding = found["encoding"] or "utf-8"
    return Decoded(data.decode(encoding, "replace"), encoding)
