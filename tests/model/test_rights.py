"""Wordings are model-labelled, in the manner of real catalogues."""

import pytest

from tocai.model import Rights
from tocai.model.licences import in_force
from tocai.model.rights import rights_are_open

BY = "https://creativecommons.org/licenses/by/4.0/"
ZERO = "http://creativecommons.org/publicdomain/zero/1.0/"

OPEN = f"""CC BY 4.0
cc-by
CC-BY-SA-3.0
CC BY-SA 3.0 DE
CC0
CC0 1.0 Universal (CC0 1.0) Public Domain Dedication
Public domain.
Public Domain Mark 1.0
This film is in the public domain in the United States.
No Copyright - United States
Gemeinfrei
Creative Commons Attribution license (reuse allowed)
Attribution-ShareAlike 4.0 International (CC BY-SA 4.0)
This work is licensed under a Creative Commons Attribution 4.0 International License.
Licensed under CC BY 4.0. To view a copy of this license, visit {BY}
© 2008 Blender Foundation | www.bigbuckbunny.org, licensed under CC BY 3.0
(c) Example TV, CC BY-SA 4.0. Some rights reserved.
Copyright 2019 Example Broadcasting Ltd. Released under CC BY 4.0
"Harbour Lights" by Example TV is licensed under CC BY 2.0
Harbour Lights © 2020 by Example TV is licensed under CC BY 4.0
Public domain. No permission is required.
This item is in the public domain and may be used freely.
Contains public sector information licensed under the Open Government Licence v3.0.
Public domain. Courtesy of the Example Film Library.
Public domain; no known restrictions
Open Government Licence v3.0
Metadata: CC0; video: CC BY 4.0
Content and metadata: CC0
Content: CC BY-SA 4.0. Metadata: CC0.
This item is in the public domain and may be used without restriction.
Namensnennung - Weitergabe unter gleichen Bedingungen 4.0 International (CC BY-SA 4.0)
Public Domain (U.S. Government work)
CC BY 4.0; commercial use is permitted
You may copy, share and adapt this recording under the terms of the Creative Commons Attribution licence.
CC_BY_4.0
Creative Commons – Naamsvermelding-Gelijk delen
Dieses Werk ist lizenziert unter CC BY 4.0
{BY}
{BY}legalcode
{ZERO}
https://creativecommons.org/licenses/by-sa/3.0/nl/deed.nl
http://rightsstatements.org/vocab/NoC-US/1.0/"""

AGAINST = """In copyright. Contains public domain footage.
In Copyright
Embargoed until 2035
All Rights Reserved
© Example TV. All rights reserved.
Alle Rechte vorbehalten
Gesperrt bis 2035
Private
On location
Reading room only
Access restricted to researchers
Contact the archive before any use
Permission required
Music not cleared
Third-party material excluded
For educational use
Donor agreement applies
Copyright undetermined
Not CC BY
Film made with public domain material
Public domain source material
CC BY 4.0; no commercial use is permitted
CC BY 4.0; non-commercial use is permitted
CC BY 4.0. You may copy it for private study
CC BY 4.0 Upon Request
CC BY 4.0 (Cover Image)
To be released under CC BY 4.0
Public Domain In Canada, Copyrighted Elsewhere
Creative Commons Attribution-NietCommercieel 3.0
CC BY 4.0 NC
CC BY-NC 4.0
CC BY NC SA
cc_by_nd
CC BY-SA-NC
CC BY (non-commercial)
Creative Commons Attribution-NonCommercial-NoDerivatives 4.0
Creative Commons Namensnennung - Nicht kommerziell
CC BY 4.0 except for the music
CC BY 4.0 from 2035
CC BY 4.0 (Pending)
CC BY 4.0 for the transcript
Music: CC BY 4.0
Logo: CC0
Includes footage from the public domain
Based on a public domain novel
Public domain footage
Public domain?
Public domain: no
Public Domain From 2035
This is not in the public domain
Music is public domain. All rights reserved.
CC BY–NC–SA
Ask the archive
Public domain status unknown
Believed to be in the public domain
Will enter the public domain in 2045
Public domain in 2045
Public domain after 2040
Formerly public domain
Public domain. Underlying works may be protected.
Metadata: CC0. Content: In Copyright
Metadata CC0, video all rights reserved
https://creativecommons.org/licenses/by-nc/4.0/
https://creativecommons.org/licenses/by-nd/2.0/uk/
http://rightsstatements.org/vocab/InC/1.0/
http://rightsstatements.org/vocab/CNE/1.0/
http://rightsstatements.org/vocab/NoC-NC/1.0/
info:eu-repo/semantics/embargoedAccess
https://archive.example/terms
https://archive.example/creativecommons.org/licenses/by/4.0/"""

NEITHER = f"""Metadata: CC0
The catalogue record is dedicated to the public domain
Metadata for this video is licensed under CC BY 4.0
Metadata: CC0. {ZERO}
© 1998 Example TV
Copyright Example TV
Rights holder: Example TV
Open
Open access
Open for research
Public
None
No restrictions on access
Unrestricted
Creative Commons
info:eu-repo/semantics/openAccess"""


def stated(wording):
    return Rights(iri=wording) if wording.startswith(("http", "info:")) else Rights(wording)


@pytest.mark.parametrize(
    ("wordings", "alone", "beside_a_licence"),
    [(OPEN, True, True), (AGAINST, False, False), (NEITHER, False, True)],
    ids=["open", "against", "neither"],
)
def test_wordings(wordings, alone, beside_a_licence):
    def judged(each):
        return (
            rights_are_open([stated(each)]),
            rights_are_open([Rights(each)]),
            rights_are_open([Rights(iri=BY), stated(each)]),
        )

    assert [each for each in wordings.splitlines() if judged(each) != (alone, alone, beside_a_licence)] == []


@pytest.mark.parametrize(
    ("rights", "is_open"),
    [
        ([], False),
        ([Rights(holder="Example TV")], False),
        ([Rights("CC BY 4.0", BY, "Example TV", "use", "content", True, "2010")], True),
        ([Rights("CC BY 4.0", "https://archive.example/terms")], True),
        ([Rights("CC BY 4.0", "https://creativecommons.org/licenses/by-nc/4.0/")], False),
        ([Rights("Metadata: CC0", ZERO)], False),
        ([Rights("CC0", type="Metadata licence")], False),
        ([Rights("CC0", applies_to="metadata")], False),
        ([Rights("CC0", applies_to="score")], False),
        ([Rights("CC BY"), Rights("All rights reserved", applies_to="metadata")], True),
        ([Rights("CC BY"), Rights("All rights reserved", applies_to="score")], False),
        ([Rights("CC BY", cleared=False)], False),
        ([Rights("CC BY"), Rights(cleared=False)], False),
        ([Rights("CC BY", type="embargo")], False),
        ([Rights("CC BY", valid_from="2999-01-01")], False),
        ([Rights("CC BY", valid_from="1 March 2999")], False),
        ([Rights("CC BY", valid_from="March 1999")], True),
        ([Rights("CC BY", valid_until="2999")], False),
        ([Rights("CC BY", type="use"), Rights("Staff", type="access")], False),
        ([Rights("CC BY", type="use"), Rights("No restrictions", type="access")], True),
    ],
)
def test_what_stands_beside_the_words(rights, is_open):
    assert rights_are_open(in_force(rights)) == is_open
