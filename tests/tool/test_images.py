"""Only an image that every provider takes is attached, and the model is told of the others."""

import pytest

from pictures import ANIMATED_GIF, GIF, JPEG, LOSSLESS_WEBP, WEBP, png

WHOLE = {"a.png": png(), "a.jpeg": JPEG, "a.gif": GIF, "a.webp": WEBP, "b.webp": LOSSLESS_WEBP}


def shown(make, name, data):
    result = make({name: data}).execute({"command": "ls"})
    return [image.media_type for image in result.images], result.content.removeprefix(f"{name}\n")


def test_the_images_that_the_output_names(make):
    tool = make({"plot.png": png(), "a b.JPG": JPEG, "fake.gif": "text"})
    images = tool.execute({"command": "echo 'Saved to plot.png.' missing.webp fake.gif; echo a b.JPG"}).images
    assert [(image.path, image.media_type) for image in images] == [
        ("plot.png", "image/png"),
        ("a b.JPG", "image/jpeg"),
    ]


@pytest.mark.parametrize("name", WHOLE)
def test_a_whole_image_is_shown_and_a_cut_one_is_not(make, name):
    assert shown(make, name, WHOLE[name]) == ([f"image/{name[2:]}"], "")
    for length in (12, len(WHOLE[name]) // 2, len(WHOLE[name]) - 1):
        assert shown(make, name, WHOLE[name][:length]) == ([], f"[{name} is not shown: it is damaged or cut short.]")


@pytest.mark.parametrize(
    ("data", "reason"),
    [
        (png(10, 8000), None),
        (png(3, 3, pixels=bytes(15), interlaced=True), None),
        (png(3, 3, pixels=bytes(14), interlaced=True), "damaged"),
        (png(9, 9, pixels=bytes(89)), "damaged"),
        (png().replace(b"paDd", b"paDe"), "damaged"),
        (png(0, 1), "damaged"),
        (png(10, 9000), "10 by 9000 pixels"),
        (png(padding=4_000_000), "over 3.75 MB"),
        (ANIMATED_GIF, "animated"),
    ],
    ids=lambda value: "" if isinstance(value, bytes) else None,
)
def test_the_providers_limits(make, data, reason):
    kinds, note = shown(make, "a.png", data)
    assert (kinds, note) == (["image/png"], "") if reason is None else not kinds and reason in note
