"""The model's merging and correcting, applied to a Document."""

from collections.abc import Callable

from tocai.errors import InputError
from tocai.mapping.document import Document
from tocai.mapping.syntax.collector import collector_paused
from tocai.model import Description
from tocai.model.links import check_crowding


@collector_paused()
def apply(document: Document, change: Callable[[Description], Description], place: str) -> None:
    document.rewrite(checked(document.description, change, place))


def checked(
    description: Description, change: Callable[[Description], Description], place: str
) -> Description:
    """What `change` makes of it. Its refusal becomes an error that names `place`."""
    try:
        changed = change(description)
        check_crowding(changed)
    except ValueError as error:
        raise InputError(f"{place}: {error}") from None
    return changed
