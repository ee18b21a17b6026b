"""Compiles Pillow, matplotlib and kiwisolver, with zlib, libjpeg, FreeType and Qhull."""

from concurrent.futures import Future
from pathlib import Path

from recipe import side_modules

from science_recipe.workshop import Workshop

Objects = list[Future[Path]]

_FREETYPE = """base/ftbase base/ftbbox base/ftbdf base/ftbitmap base/ftdebug base/ftglyph base/ftinit base/ftmm
    base/ftstroke base/ftsynth base/ftsystem base/fttype1 autofit/autofit bdf/bdf cff/cff cid/type1cid gzip/ftgzip
    lzw/ftlzw pcf/pcf pfr/pfr psaux/psaux pshinter/pshinter psnames/psnames raster/raster sdf/sdf sfnt/sfnt
    smooth/smooth svg/svg truetype/truetype type1/type1 type42/type42 winfonts/winfnt"""
_AGG = "bezier_arc curves image_filters trans_affine vcgen_contour vcgen_dash vcgen_stroke vpgen_segmentator"
_NOT_OF_LIBJPEG = ("jmemansi", "jmemname", "jpegtran")


def build(shop: Workshop) -> dict[str, Path]:
    folder = shop.inputs["freetype"]
    sources = [folder / f"src/{name}.c" for name in _FREETYPE.split()]
    freetype = shop.compile(sources, "-DFT2_BUILD_LIBRARY", f"-I{folder / 'include'}", *side_modules.SETJMP)
    files = shop.link(_pillow(shop, freetype) | _matplotlib(shop, freetype) | _kiwisolver(shop))

    bundled = shop.inputs["jpeg-and-zlib"]
    licences = {
        "libjpeg": bundled / "libjpeg/README",
        "zlib": bundled / "zlib/README",
        "freetype": folder / "LICENSE.TXT",
    }
    licences["qhull"] = shop.inputs["qhull"] / "libqhull_r/COPYING.txt"
    return files | {f"../licences/{name}.txt": path for name, path in licences.items()}


def _includes(shop: Workshop, *folders: Path) -> list[str]:
    return [f"-I{folder}" for folder in (*folders, shop.inputs["freetype"] / "include", shop.python_headers)]


def _pillow(shop: Workshop, freetype: Objects) -> dict[str, Objects]:
    source, bundled = shop.inputs["pillow-source"] / "src", shop.inputs["jpeg-and-zlib"]
    jpeg = shop.compile(path for path in sorted(bundled.glob("libjpeg/j*.c")) if path.stem not in _NOT_OF_LIBJPEG)
    zlib = shop.compile(path for path in sorted(bundled.glob("zlib/*.c")) if not path.stem.startswith("gz"))
    version = shop.inputs.lock["pillow"]["version"]
    flags = ["-DHAVE_LIBJPEG", "-DHAVE_LIBZ", f'-DPILLOW_VERSION="{version}"', *side_modules.SETJMP]
    flags += _includes(shop, source / "libImaging", bundled / "libjpeg", bundled / "zlib")

    def own(*names: str) -> Objects:
        return shop.compile([source / f"{name}.c" for name in names], *flags)

    modes = own("libImaging/Mode")
    library = own(*(f"libImaging/{path.stem}" for path in sorted(source.glob("libImaging/*.c")) if path.stem != "Mode"))
    core = own("_imaging", "decode", "encode", "map", "display", "outline", "path")
    return {
        "PIL/_imaging": core + library + modes + jpeg + zlib,
        "PIL/_imagingft": own("_imagingft") + modes + freetype,
        "PIL/_imagingmath": own("_imagingmath") + modes,
        "PIL/_imagingmorph": own("_imagingmorph") + modes,
    }


def _matplotlib(shop: Workshop, freetype: Objects) -> dict[str, Objects]:
    source, hull = shop.inputs["matplotlib-source"], shop.inputs["qhull"]
    flags = ["-std=c++17", "-Wno-c++11-narrowing", '-DFREETYPE_BUILD_TYPE="system"', "-DMPL_DEVNULL=/dev/null"]
    flags += _includes(shop, source / "extern/agg24-svn/include", shop.inputs["pybind11"], hull)

    def own(*names: str) -> Objects:
        return shop.compile([source / f"src/{name}.cpp" for name in names], *flags)

    agg = shop.compile([source / f"extern/agg24-svn/src/agg_{name}.cpp" for name in _AGG.split()], *flags)
    qhull = shop.compile(
        (path for path in sorted(hull.glob("libqhull_r/*.c")) if "rbox" not in path.name), *side_modules.SETJMP
    )
    return {
        "matplotlib/backends/_backend_agg": own("_backend_agg", "_backend_agg_wrapper") + agg,
        "matplotlib/_c_internal_utils": own("_c_internal_utils"),
        "matplotlib/ft2font": own("ft2font", "ft2font_wrapper") + freetype,
        "matplotlib/_image": own("_image_wrapper", "py_converters") + agg,
        "matplotlib/_path": own("_path_wrapper") + agg,
        "matplotlib/_qhull": own("_qhull_wrapper") + qhull,
        "matplotlib/_tri": own("tri/_tri", "tri/_tri_wrapper"),
    }


def _kiwisolver(shop: Workshop) -> dict[str, Objects]:
    source = shop.inputs["kiwisolver-source"]
    flags = ["-std=c++17", *_includes(shop, source, shop.inputs["cppy"])]
    return {"kiwisolver/_cext": shop.compile(sorted(source.glob("py/src/*.cpp")), *flags)}
