"""The low-level half of `ctypes`: all of C's data types, over real addresses. No foreign function can be called."""

from .aggregates import Array, CField, Structure, Union
from .data import addressof, alignment, buffer_info, byref, resize, sizeof
from .functions import (
    ArgumentError,
    CFuncPtr,
    _cast_addr,
    _memmove_addr,
    _memoryview_at_addr,
    _memset_addr,
    _string_at_addr,
    _wstring_at_addr,
    dlopen,
    get_errno,
    set_errno,
)
from .pointers import _Pointer
from .simple import _SimpleCData

__all__ = [
    "ArgumentError",
    "Array",
    "CField",
    "CFuncPtr",
    "Structure",
    "Union",
    "_Pointer",
    "_SimpleCData",
    "_cast_addr",
    "_memmove_addr",
    "_memoryview_at_addr",
    "_memset_addr",
    "_string_at_addr",
    "_wstring_at_addr",
    "addressof",
    "alignment",
    "buffer_info",
    "byref",
    "dlopen",
    "get_errno",
    "resize",
    "set_errno",
    "sizeof",
]
__version__ = "1.1.0"
RTLD_LOCAL, RTLD_GLOBAL = 0, 256
SIZEOF_TIME_T = 8
FUNCFLAG_CDECL, FUNCFLAG_PYTHONAPI, FUNCFLAG_USE_ERRNO, FUNCFLAG_USE_LASTERROR = 1, 4, 8, 16

for _kind in (Array, Structure, Union, _Pointer, _SimpleCData, CFuncPtr):
    _kind.__module__ = __name__
