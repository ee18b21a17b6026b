"""Without `ssl`, an https URL would fail as being of an unknown type. This gives the real reason."""

from .socket import refuse

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def patch(request: "Any") -> None:
    def https_open(handler: object, url: object) -> None:
        try:
            refuse()
        except OSError as error:
            raise request.URLError(error) from None

    request.HTTPHandler.https_open = https_open
