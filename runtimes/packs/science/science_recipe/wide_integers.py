"""Amends numpy's sources so that its default integer, and `intp` as Python sees it, have 64 bits."""

import shutil
from pathlib import Path

from science_recipe.workshop import edit

_NARROW, _WIDE = "PyArray_DescrFromType(NPY_INTP)", "PyArray_DescrFromType(NPY_INT64)"


def amend(source: Path) -> None:
    core = source / "numpy/_core"
    _default_integer(core)
    _positions(core / "src/multiarray")
    _legacy_random(source / "numpy/random/mtrand.pyx")


def _default_integer(core: Path) -> None:
    arrays, ufuncs = core / "src/multiarray", core / "src/umath"
    edit(core / "include/numpy/npy_2_compat.h", "NPY_DEFAULT_INT NPY_INTP", "NPY_DEFAULT_INT NPY_INT64")
    for name, times in (("abstractdtypes.c", 2), ("descriptor.c", 1), ("ctors.c", 1), ("arraytypes.c.src", 1)):
        edit(arrays / name, _NARROW, _WIDE, times)
    edit(arrays / "abstractdtypes.c", "&PyArray_IntpDType", "&PyArray_Int64DType", 2)
    edit(arrays / "convert_datatype.c", "FromType(NPY_INTP)", "FromType(NPY_INT64)")
    edit(arrays / "arraytypes.c.src", "FromType(NPY_UINTP)", "FromType(NPY_UINT64)")
    edit(arrays / "arraytypes.c.src", "') = NPY_INTP", "') = NPY_INT64", 2)
    edit(arrays / "arraytypes.c.src", "') = NPY_UINTP", "') = NPY_UINT64", 2)

    # Sums and products of narrow integers, and a ufunc's short way with one Python integer
    reductions = ufuncs / "ufunc_object.c"
    edit(reductions, "typenum = NPY_INTP", "typenum = NPY_INT64", 2)
    edit(reductions, "typenum = NPY_UINTP", "typenum = NPY_UINT64")
    edit(reductions, "(arr) < sizeof(npy_intp)", "(arr) < 8")
    edit(reductions, "npy_intp val = PyLong_AsLongAnd", "npy_int64 val = PyLong_AsLongLongAnd")
    edit(reductions, "*(npy_intp *)in = val", "*(npy_int64 *)in = val")
    edit(reductions, f"dt = {_NARROW}", f"dt = {_WIDE}")

    # Lengths and places in strings are of the default type.
    edit(ufuncs / "string_ufuncs.cpp", "*(npy_intp *)out =", "*(npy_int64 *)out =", 3)
    edit(ufuncs / "stringdtype_ufuncs.cpp", "*(npy_intp *)out =", "*(npy_int64 *)out =", 2)
    edit(ufuncs / "stringdtype_ufuncs.cpp", f"loop_descrs[1] = {_NARROW}", f"loop_descrs[1] = {_WIDE}")
    edit(ufuncs / "stringdtype_ufuncs.cpp", "&PyArray_IntpDType\n", "&PyArray_Int64DType\n")


def _positions(arrays: Path) -> None:
    shutil.copy(Path(__file__).with_name("positions.h"), arrays)
    for name in ("methods.c", "multiarraymodule.c", "compiled_base.c", "ctors.c", "mapping.c"):
        anchor = '#include "common.h"\n'
        edit(arrays / name, anchor, f'{anchor}#include "numpy/arrayscalars.h"\n#include "positions.h"\n')

    def widen(name: str, *results: tuple[str, int]) -> None:
        for result, times in results:
            edit(arrays / name, f"{result};", f"widened({result});", times)

    edit(
        arrays / "methods.c",
        "Keepdims(self, axis, out, keepdims);",
        "Keepdims(self, axis, out, keepdims);\nif (!out) ret = widened(ret);",
        2,
    )
    widen("methods.c", ("PyArray_ArgSort(self, axis, sortkind)", 1), ("PyArray_Nonzero(self)", 1))
    widen("methods.c", ("PyArray_ArgPartition(self, ktharray, axis, sortkind)", 1))
    widen("methods.c", ("PyArray_Return((PyArrayObject *)PyArray_SearchSorted(self, keys, side, sorter))", 1))
    widen("multiarraymodule.c", ("PyArray_Nonzero(arr)", 1), ("PyArray_Scalar(&count, descr, NULL)", 1))
    widen("multiarraymodule.c", ("PyArray_Return((PyArrayObject *)PyArray_LexSort(obj, axis))", 1))
    edit(arrays / "compiled_base.c", "return (PyObject *)ans;", "return widened((PyObject *)ans);", 2)
    edit(arrays / "compiled_base.c", "return ret_tuple;", "return widened(ret_tuple);")
    edit(arrays / "compiled_base.c", "return PyArray_Return(ret);", "return widened(PyArray_Return(ret));")

    # What asks for positions takes wider integers whose values fit, and any as a place for its result.
    for_result = "flags & NPY_ARRAY_WRITEBACKIFCOPY ? oldtype->type_num == NPY_INT64"
    fits = f"newtype->type_num == NPY_INTP && ({for_result} : holds_positions(arr))"
    edit(
        arrays / "ctors.c",
        "(!PyArray_CanCastArrayTo(arr, newtype, casting))",
        f"(!PyArray_CanCastArrayTo(arr, newtype, casting) && !({fits}))",
    )
    # An index that does not fit would otherwise wrap round to one that does.
    anchor = "            if (fancy_ndim < PyArray_NDIM(arr)) {"
    narrowing = f"""if (PyArray_ITEMSIZE(arr) == 8 && PyArray_ISSIGNED(arr)) {{
        if (!holds_positions(arr)) PyErr_SetString(PyExc_IndexError, "index is out of bounds: it needs over 32 bits");
        else Py_SETREF(arr, (PyArrayObject *)PyArray_FromArray(arr, {_NARROW}, NPY_ARRAY_FORCECAST));
        if (PyErr_Occurred()) goto failed_building_indices;
    }}
"""
    edit(arrays / "mapping.c", anchor, narrowing + anchor)


def _legacy_random(source: Path) -> None:
    """`np.random.randint` and its kin give C's `long`."""
    edit(source, 'np.dtype("long")', "np.dtype(np.int64)")
    edit(source, "return <long>x64", "return x64")
    edit(source, "x.astype('l', casting='unsafe')", "x")
    edit(source, "np.long", "np.int64", 7)
    edit(source, "multin = np.zeros(shape, dtype=np.int64)", "multin = np.zeros(shape, dtype=np.long)")
    edit(source, "return multin", "return multin.astype(np.int64)")
    edit(source, "long *randoms_data", "int64_t *randoms_data")
    edit(source, "<long *>np.PyArray_DATA(randoms)", "<int64_t *>np.PyArray_DATA(randoms)")
    edit(source, "(<long*>np.PyArray_MultiIter_DATA(it, 0))", "(<int64_t*>np.PyArray_MultiIter_DATA(it, 0))")
