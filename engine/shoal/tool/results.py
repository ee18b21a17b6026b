"""What a tool call gives back."""

from __future__ import annotations

import re
from base64 import b64encode
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

ImageLoader = Callable[[str], bytes | None]
MOST_IMAGES, MOST_IMAGE_BYTES = 4, 5 << 20

_SIGNATURES = {
    "image/png": rb"\x89PNG\r\n\x1a\n",
    "image/jpeg": rb"\xff\xd8\xff",
    "image/gif": rb"GIF8[79]a",
    "image/webp": rb"(?s)RIFF....WEBP",
}
_ENDING = r"\.(?:png|jpe?g|gif|webp)"


@dataclass(frozen=True, slots=True)
class Image:
    path: str
    media_type: str
    data: bytes = field(repr=False)

    @property
    def base64(self) -> str:
        return b64encode(self.data).decode()

    @property
    def data_url(self) -> str:
        return f"data:{self.media_type};base64,{self.base64}"


@dataclass(frozen=True, slots=True)
class ToolResult:
    """`content` and `images` are for the model. `details` is for the harness, and is ready for JSON."""

    content: str
    is_error: bool = False
    details: dict[str, Any] = field(default_factory=dict)
    images: list[Image] = field(default_factory=list)


def as_image(path: str, data: bytes) -> Image | None:
    """By its first bytes, whatever its name says."""
    kind = next((kind for kind, signature in _SIGNATURES.items() if re.match(signature, data)), None)
    return Image(path, kind, data) if kind is not None and len(data) <= MOST_IMAGE_BYTES else None


def images_in(text: str, load: ImageLoader, drawn: Sequence[str] = ()) -> list[Image]:
    """The images that the text names, then those that were drawn, unless they are a batch too large to show.

    Best effort: whatever cannot be loaded is passed over.
    """
    drawn = drawn if len(drawn) <= MOST_IMAGES else ()
    if not (drawn or re.search(_ENDING, text, re.IGNORECASE)):
        return []
    pieces = [*re.split(r"""[\s'"`()<>,;=]+""", text), *re.split(r"""[\n'"]|: """, text)]
    names = [name for piece in pieces if re.search(_ENDING + "$", name := piece.strip().rstrip(".:"), re.IGNORECASE)]
    images: list[Image] = []
    for name in [*list(dict.fromkeys(names))[:32], *drawn]:
        try:
            image = as_image(name, load(name) or b"")
        except Exception:
            continue
        if image is not None and len(images) < MOST_IMAGES:
            if name in drawn and any(image.data == each.data for each in images):
                continue
            images.append(image)
    return images
