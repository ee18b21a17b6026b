"""What a tool call gives back."""

from __future__ import annotations

import errno
import re
from base64 import b64encode
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from shoal.text.sendable import sendable
from shoal.tool.image_formats import Damaged, media_type_of, shape_of

ImageLoader = Callable[[str], bytes | None]
# The strictest of the providers' limits: 5 MB as base64, and 8,000 pixels a side.
MOST_IMAGE_BYTES, _MOST_PIXELS = 3_750_000, 8000
MOST_IMAGES = 4

_TOO_LARGE = f"it is over {MOST_IMAGE_BYTES / 1e6:g} MB"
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

    def __post_init__(self) -> None:
        object.__setattr__(self, "content", sendable(self.content))


class NotShown(ValueError):
    """An image that a provider would refuse. Its text is for the model."""

    def __init__(self, path: str, reason: str) -> None:
        super().__init__(f"{path} is not shown: {reason}.")


def joined(output: str, notes: list[str]) -> str:
    separator = "\n" if output and notes and not output.endswith("\n") else ""
    return output + separator + "\n".join(notes) or "(no output)"


def without_images(result: ToolResult, reason: str) -> ToolResult:
    """For where a provider takes none. The model is told, since the tool's description promises them."""
    if not result.images:
        return result
    note = NotShown(", ".join(image.path for image in result.images), reason)
    return replace(result, content=joined(result.content, [f"[{note}]"]), images=[])


def plain_if_failed(result: ToolResult) -> ToolResult:
    """Anthropic's API refuses an image in a result that is flagged as an error."""
    return without_images(result, "the call failed, so print the path again") if result.is_error else result


def as_image(path: str, data: bytes) -> Image | None:
    """By its content, whatever its name says. Raises `NotShown`."""
    if (media_type := media_type_of(data)) is None:
        return None
    if len(data) > MOST_IMAGE_BYTES:
        raise NotShown(path, _TOO_LARGE)
    try:
        width, height, animated = shape_of(media_type, data)
    except Damaged:
        raise NotShown(path, "it is damaged or cut short") from None
    if max(width, height) > _MOST_PIXELS:
        raise NotShown(path, f"it is {width} by {height} pixels, and a side can be {_MOST_PIXELS} at most")
    if animated:
        raise NotShown(path, "it is animated")
    return Image(path, media_type, data)


def images_in(text: str, load: ImageLoader, drawn: Sequence[str] = ()) -> tuple[list[Image], list[str]]:
    """The images that the text names, then those that were drawn, unless they are a batch too large to show.

    With them comes a note on each that a provider would refuse. Whatever cannot be loaded is passed over.
    """
    drawn = drawn if len(drawn) <= MOST_IMAGES else ()
    if not (drawn or re.search(_ENDING, text, re.IGNORECASE)):
        return [], []
    pieces = [*re.split(r"""[\s'"`()<>,;=]+""", text), *re.split(r"""[\n'"]|: """, text)]
    names = [name for piece in pieces if re.search(_ENDING + "$", name := piece.strip().rstrip(".:"), re.IGNORECASE)]
    images: list[Image] = []
    refusals: list[NotShown] = []
    for name in dict.fromkeys([*list(dict.fromkeys(names))[:32], *drawn]):
        if len(images) == MOST_IMAGES or len(refusals) == 2 * MOST_IMAGES:
            break
        try:
            image = as_image(name, load(name) or b"")
            if image and not (name in drawn and any(image.data == each.data for each in images)):
                images.append(image)
        except NotShown as refusal:
            refusals.append(refusal)
        except Exception as problem:
            if isinstance(problem, OSError) and problem.errno == errno.EFBIG:
                refusals.append(NotShown(name, _TOO_LARGE))
    return images, [f"[{refusal}]" for refusal in refusals]
