"""Whether a programme's rights are open."""

import re
from collections.abc import Iterable

from tocai.model.metadata import Rights

# Open as in the Open Definition: anyone may use, change and share it for any purpose.
_OPEN = re.compile(
    r"creativecommons\.org/(publicdomain/|licenses/(by|by-sa|publicdomain)\b(?!-))"
    r"|rightsstatements\.org/(vocab|page)/NoC-US\b"
    r"|opendatacommons\.org/licenses/|open.government.licen[cs]e"
    r"|\bpublic.domain\b|\bCC[ -]?(0|zero)\b|\bCC[ -]?BY\b|creative commons (attribution|zero)"
    r"|^\s*open( licen[cs]e)?\.?\s*$",
    re.IGNORECASE,
)
_RESERVED = re.compile(
    r"\bBY([\W_]+SA)?[\W_]+N[CD]\b|non.?commercial|no.?deriv|all rights reserved"
    r"|rightsstatements\.org/(vocab|page)/(InC|NoC-(NC|CR|OKLR))"
    r"|\b(not|no longer|never|non|except|excluding|until|may|might|possibly|probably|will)\b[^.;]{0,40}"
    r"(public.domain|\bCC[ -]?(BY|0)|creative commons)"
    r"|\benters? (the )?public.domain|public.domain\s*(\?|\W\s*(no|false|unknown)\b|status|(from|after) \d)",
    re.IGNORECASE,
)


def rights_are_open(rights: Iterable[Rights]) -> bool:
    """True when a statement names an open licence or the public domain, and none takes that back.

    Unknown rights are not open: a wrong "open" could lead someone to publish what they may not.
    """
    statements = [words for right in rights for words in (right.iri, right.text) if words]
    return any(map(_OPEN.search, statements)) and not any(map(_RESERVED.search, statements))
