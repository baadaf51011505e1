"""Numba loops that read each row of X once, for its score, its loss and its share of the gradient.

Only large problems import this module. A loop is compiled around one row function, which is printed from the same
program as the NumPy function, and which LLVM inlines and vectorises over a tile of rows. Unsigned subscripts spare
the test for negative ones.
"""

import math
from collections.abc import Callable
from functools import lru_cache
from types import ModuleType
from typing import Any

import numba
import numpy as np
from numpy import uint64 as u
from numpy.lib.stride_tricks import as_strided

from derive.arrays import Array, Vector
from derive.codegen import vectormath
from derive.codegen.lowering import Program
from derive.codegen.lowering.numpy_printer import ArrayPrinter
from derive.optimize.linear.blocks import Block

Row = Callable[[float, Any, tuple[Any, ...]], tuple[float, float]]  # (score, row, data) ↦ (value, slope)

_NARROW = 16  # columns up to which their number is compiled in, so that the loop over them is unrolled

compiled = numba.njit(
    nogil=True, fastmath={"reassoc", "contract"}, error_model="numpy", _nrt=False, no_cfunc_wrapper=True
)


def row_function(program: Program, columns: int) -> Row | None:
    """Compile a scalar program of a score, columns and constants. None if Numba lacks one of its functions."""
    write = ArrayPrinter().doprint
    score, *data = program.arguments
    lines = [f"{name} = float(_data[{k}]{'[_row]' * (k < columns)})" for k, name in enumerate(data)]
    lines += [f"{name} = {write(term)}" for name, term in program.assignments]
    lines += [f"return float({write(program.results[0])}), float({write(program.results[1])})"]
    functions = ModuleType("functions")
    vars(functions).update(vectormath.FUNCTIONS)
    namespace: dict[str, Any] = {**vectormath.FUNCTIONS, "np": functions, "special": functions, "float": float}
    exec(f"def _loss({score}, _row, _data):\n    " + "\n    ".join(lines), namespace)
    is_known = namespace.keys() >= set(namespace["_loss"].__code__.co_names)
    return vectormath.inlined(namespace["_loss"]) if is_known else None


def sweep(row: Row, constants: tuple[float, ...], coefficients: Vector, block: Block) -> tuple[Array, int]:
    """Return the gradient and value summed over the leading rows that a kernel can handle, and their number."""
    result = np.zeros(len(coefficients) + 1)
    features, data = block.features, (*map(_read_only, block.columns), *constants)
    count, width = features.shape
    if features.dtype not in (np.float64, np.float32):
        return result, 0
    if block.layout == "csr":
        arrays = map(_read_only, (features.data, features.indices, features.indptr))
        _by_sparse_rows(row)(*arrays, data, coefficients, np.empty(256), result)
        return result, count
    if block.layout != "dense":
        return result, 0
    stride, remainder = divmod(max(features.strides), features.itemsize)
    if remainder or min(features.strides) != features.itemsize:
        return result, 0
    extent = ((count - 1) * features.strides[0] + (width - 1) * features.strides[1]) // features.itemsize + 1
    flat = as_strided(features, (extent,), (features.itemsize,), writeable=False)
    if features.strides[0] == features.itemsize:
        scratch = np.empty(min(max(2**18 // width, 512), 2048))
        _by_columns(row)(flat, stride, count, data, coefficients, scratch, result)
        return result, count
    tile = 64 if width <= 64 else 16 if width <= 256 else 8
    count -= count % (4 * tile)
    if count:
        loop = _by_rows(row, fixed_width=width if width <= _NARROW else 0)
        loop(flat, stride, count // 4, data, coefficients, np.zeros((4, tile)), result)
    return result, count


def descend(
    row: Row, constants: tuple[float, ...], block: Block, order: Array, rate: float, state: tuple[Vector, ...]
) -> None:
    """Update the coefficients after each row in turn. `state` holds them, which of them move, and their penalties."""
    features, data = block.features, (*map(_read_only, block.columns), *constants)
    _online(row)(_read_only(features), order, data, rate, *state)


def _read_only(array: Array) -> Array:
    """A read-only view, so that Numba compiles once for writable and read-only data."""
    view = np.asarray(array).view()
    view.flags.writeable = False
    return view


@lru_cache(maxsize=64)
def _by_rows(row: Row, fixed_width: int) -> Any:
    """Compile the loop for C order. The block's four quarters advance together, as several streams read fastest.

    While one tile's scores wait for memory, the same loop adds the tile before it, still in cache, to the gradient.
    """

    def loop(x: Array, stride: int, quarter: int, data: Any, w: Vector, z: Array, result: Vector) -> None:
        width, tile, apart = fixed_width or len(w) - 1, z.shape[1], u(quarter * stride)
        value = bias = 0.0
        for start in range(0, quarter + tile, tile):
            for r in range(tile):
                a0, b0 = u((min(start, quarter - tile) + r) * stride), u((max(start - tile, 0) + r) * stride)
                a1, a2, a3 = a0 + apart, a0 + u(2) * apart, a0 + u(3) * apart
                b1, b2, b3 = b0 + apart, b0 + u(2) * apart, b0 + u(3) * apart
                d0, d1, d2, d3 = z[0, r], z[1, r], z[2, r], z[3, r]
                s0 = s1 = s2 = s3 = w[width]
                for i in range(u(width)):
                    s0 += x[a0 + i] * w[i]
                    s1 += x[a1 + i] * w[i]
                    s2 += x[a2 + i] * w[i]
                    s3 += x[a3 + i] * w[i]
                    result[i] += x[b0 + i] * d0 + x[b1 + i] * d1 + x[b2 + i] * d2 + x[b3 + i] * d3
                z[0, r], z[1, r], z[2, r], z[3, r] = s0, s1, s2, s3
            for k in range(4 if start < quarter else 0):
                for r in range(tile):
                    own, slope = row(z[k, r], u(k * quarter + start + r), data)
                    z[k, r], value, bias = slope, value + own, bias + slope
        result[width], result[width + 1] = bias, value

    return compiled(loop)


@lru_cache(maxsize=64)
def _by_columns(row: Row) -> Any:
    """Compile the loop for Fortran order: scores take four columns at a time, and the gradient reads from cache."""

    def loop(x: Array, stride: int, count: int, data: Any, w: Vector, z: Vector, result: Vector) -> None:
        width = len(w) - 1
        value = bias = 0.0
        for start in range(0, count, len(z)):
            height = u(min(len(z), count - start))
            for r in range(height):
                z[r] = w[width]
            for i in range(0, width, 4):
                a0, w0 = u(start + i * stride), w[i]
                a1, w1 = (a0 + u(stride), w[i + 1]) if i + 1 < width else (a0, 0.0)
                a2, w2 = (a1 + u(stride), w[i + 2]) if i + 2 < width else (a0, 0.0)
                a3, w3 = (a2 + u(stride), w[i + 3]) if i + 3 < width else (a0, 0.0)
                for r in range(height):
                    z[r] += x[a0 + r] * w0 + x[a1 + r] * w1 + x[a2 + r] * w2 + x[a3 + r] * w3
            for r in range(height):
                own, slope = row(z[r], u(start) + r, data)
                z[r], value, bias = slope, value + own, bias + slope
            for i in range(width):
                a0, total = u(start + i * stride), 0.0
                for r in range(height):
                    total += x[a0 + r] * z[r]
                result[i] += total
        result[width], result[width + 1] = bias, value

    return compiled(loop)


@lru_cache(maxsize=64)
def _by_sparse_rows(row: Row) -> Any:
    def loop(x: Array, places: Array, offsets: Array, data: Any, w: Vector, z: Vector, result: Vector) -> None:
        width, count = len(w) - 1, len(offsets) - 1
        value = bias = 0.0
        for start in range(0, count, len(z)):
            height = u(min(len(z), count - start))
            for r in range(height):
                score = w[width]
                for at in range(u(offsets[u(start) + r]), u(offsets[u(start + 1) + r])):
                    score += x[at] * w[u(places[at])]
                z[r] = score
            for r in range(height):
                own, slope = row(z[r], u(start) + r, data)
                z[r], value, bias = slope, value + own, bias + slope
            for r in range(height):
                slope = z[r]
                for at in range(u(offsets[u(start) + r]), u(offsets[u(start + 1) + r])):
                    result[u(places[at])] += x[at] * slope
        result[width], result[width + 1] = bias, value

    return compiled(loop)


@lru_cache(maxsize=64)
def _online(row: Row) -> Any:
    """Compile the online-descent loop, which fuses the update for one row with the score of the next."""

    def loop(x: Array, order: Array, data: Any, rate: float, w: Vector, moves: Vector, l1: Vector, l2: Vector) -> None:
        width, last, step = len(w) - 1, u(0), 0.0
        is_penalised = False
        for i in range(width + 1):
            is_penalised |= l1[i] != 0 or l2[i] != 0
        for j in order:
            score = w[width]
            for i in range(width):
                w[i] -= step * x[last, i]
                score += w[i] * x[u(j), i]
            last, step = u(j), rate * row(score, u(j), data)[1]
            for i in range(width + 1 if is_penalised else 0):
                w[i] -= rate * (l2[i] * w[i] + (math.copysign(l1[i], w[i]) if w[i] else 0.0))
            w[width] -= moves[width] * step
        for i in range(width):
            w[i] -= step * x[last, i]

    return compiled(loop)
