"""A few LAPACK routines, in place and without the GIL.

`scipy.linalg` holds the GIL through them, which makes the folds' threads take turns. SciPy's Cython interface
has the same routines as plain C functions, and ctypes lets go of the GIL when it calls one.
"""

import ctypes
from collections.abc import Callable
from types import ModuleType
from typing import Any

import numpy as np
from scipy.linalg import cython_blas, cython_lapack

from ttt_core.stats.power import Array

_NAME = ctypes.PYFUNCTYPE(ctypes.c_char_p, ctypes.py_object)(("PyCapsule_GetName", ctypes.pythonapi))
_POINTER = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)


def _routine(module: ModuleType, name: str, arguments: int) -> Callable[..., None]:
    capsule = module.__pyx_capi__[name]
    return ctypes.CFUNCTYPE(None, *[ctypes.c_void_p] * arguments)(_POINTER(capsule, _NAME(capsule)))


_LETTERS = (4, "s"), (8, "d")
_POTRF = {size: _routine(cython_lapack, f"{letter}potrf", 5) for size, letter in _LETTERS}
_TRTRI = {size: _routine(cython_lapack, f"{letter}trtri", 6) for size, letter in _LETTERS}
_TRSM = {size: _routine(cython_blas, f"{letter}trsm", 11) for size, letter in _LETTERS}
_SYR = {size: _routine(cython_blas, f"{letter}syr", 7) for size, letter in _LETTERS}


def cholesky(matrix: Array) -> None:
    """Overwrite the upper triangle with U, where the matrix is Uᵀ · U."""
    failure = ctypes.c_int64()
    _POTRF[matrix.itemsize](b"L", _number(len(matrix)), *_view(matrix), ctypes.byref(failure))
    if failure.value:
        raise np.linalg.LinAlgError("the matrix is not positive definite")


def invert_triangular(upper: Array) -> None:
    """Overwrite the upper triangle, which `cholesky` made, with its inverse."""
    _TRTRI[upper.itemsize](b"L", b"N", _number(len(upper)), *_view(upper), ctypes.byref(ctypes.c_int64()))


def solve_triangular(rows: Array, upper: Array, transposed: bool) -> None:
    """Overwrite `rows` with rows · U⁻¹, or rows · U⁻ᵀ."""
    sizes, how = map(_number, rows.shape[::-1]), b"T" if transposed else b"N"
    if rows.size:
        _TRSM[_size(rows, upper)](b"L", b"L", how, b"N", *sizes, _real(1, rows), *_view(upper), *_view(rows))


def subtract_square(matrix: Array, vector: Array) -> None:
    """Take vector · vectorᵀ from the upper triangle."""
    place = _view(vector[None])[0], _number(1)
    _SYR[_size(matrix, vector)](b"L", _number(len(matrix)), _real(-1, matrix), *place, *_view(matrix))


def _size(*arrays: Array) -> int:
    if len({array.dtype for array in arrays}) > 1:
        raise ValueError("LAPACK needs arrays of one precision")
    return arrays[0].itemsize


def _real(value: float, like: Array) -> Any:
    return ctypes.byref((ctypes.c_float if like.itemsize == 4 else ctypes.c_double)(value))


def _view(array: Array) -> tuple[int, Any]:
    """Any slice of a C-ordered matrix, which LAPACK sees transposed."""
    if array.dtype not in (np.float32, np.float64) or array.strides[1] != array.itemsize:
        raise ValueError("LAPACK needs contiguous rows of floats")
    return array.ctypes.data, _number(array.strides[0] // array.itemsize)


def _number(value: int) -> Any:
    return ctypes.byref(ctypes.c_int64(value))  # little-endian, so a 32-bit LAPACK reads it too
