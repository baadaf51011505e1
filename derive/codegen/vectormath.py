"""Elementary functions for Numba, accurate to a few units in the last place, that LLVM inlines and vectorises.

A call to the C library's `exp` or `log` keeps a loop scalar. These use only arithmetic, selections and bit operations.
"""

import math
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
import numpy as np

F = TypeVar("F", bound=Callable[..., Any])

_ROUNDER = 1.5 * 2.0**52  # adding it rounds to an integer, which then stands in the low bits
_EXPONENT = _ROUNDER + 1023  # the same, with the bias of a float's exponent
_LN2_HIGH, _LN2_LOW = 0.693147180369123816490, 1.90821492927058770002e-10  # the first has 21 trailing zero bits
_ROOT_HALF = int(np.float64(math.sqrt(0.5)).view(np.int64))
_EXP = tuple(1 / math.factorial(k + 1) for k in range(12))  # (eʳ − 1)/r
_ARTANH = tuple(1 / (2 * k + 3) for k in range(10))  # (artanh(s) − s)/s³, in powers of s²


def inlined(function: F) -> F:
    """Compile a function that only kernels call. It is never reassociated, whatever its caller allows."""
    wrappers = {"no_cpython_wrapper": True, "no_cfunc_wrapper": True}
    compile_ = numba.njit(forceinline=True, fastmath={"contract"}, error_model="numpy", _nrt=False, **wrappers)
    return cast(F, compile_(function))


@inlined
def _exp_parts(x: float) -> tuple[float, float, float]:
    """Return (p, a, b) with eˣ = (1 + p)·a·b, where a and b are powers of two and |p| < ½."""
    x = -746.0 if x < -746.0 else 710.0 if x > 710.0 else x
    k = (x * (1 / math.log(2)) + _ROUNDER) - _ROUNDER
    r = (x - k * _LN2_HIGH) - k * _LN2_LOW
    c, s = _EXP, r * r
    even = c[2] + s * (c[4] + s * (c[6] + s * (c[8] + s * c[10])))
    odd = c[1] + s * (c[3] + s * (c[5] + s * (c[7] + s * (c[9] + s * c[11]))))
    half = 0.5 * k + _EXPONENT
    rest = (k - (half - _EXPONENT)) + _EXPONENT
    a = np.int64(np.float64(half).view(np.int64) << 52).view(np.float64)
    b = np.int64(np.float64(rest).view(np.int64) << 52).view(np.float64)
    return r + s * (odd + r * even), a, b


@inlined
def exp(x: float) -> float:
    p, a, b = _exp_parts(x)
    return (a + a * p) * b


@inlined
def expm1(x: float) -> float:
    p, a, b = _exp_parts(x)
    return p if abs(x) < 0.34 else (a + a * p) * b - 1.0


@inlined
def _small_artanh(s: float) -> float:
    """Return artanh s by its series, for |s| ≤ 0.172."""
    c, t = _ARTANH, s * s
    u = t * t
    even = c[0] + u * (c[2] + u * (c[4] + u * (c[6] + u * c[8])))
    odd = c[1] + u * (c[3] + u * (c[5] + u * (c[7] + u * c[9])))
    return s + s * t * (even + t * odd)


@inlined
def log(x: float) -> float:
    """log(2ᵏm) = k log 2 + 2 artanh((m − 1)/(m + 1)), with √½ ≤ m < √2."""
    tiny = x < 1e-300
    bits = np.float64(x * 2.0**100 if tiny else x).view(np.int64)
    power = (bits - _ROOT_HALF) >> 52
    m = float(np.int64(bits - (power << 52)).view(np.float64))
    k = float(np.int32(power)) - (100.0 if tiny else 0.0)
    result = k * math.log(2) + 2.0 * _small_artanh((m - 1.0) / (m + 1.0))
    exceptional = -math.inf if x == 0.0 else math.nan if x < 0.0 else x
    return result if (x > 0.0) & (x < math.inf) else exceptional


@inlined
def log1p(x: float) -> float:
    rounded = 1.0 + x
    correction = (x - (rounded - 1.0)) / rounded
    return log(rounded) + (correction if abs(correction) < 1.0 else 0.0)


@inlined
def softplus(x: float) -> float:
    small = exp(-abs(x))
    halved = 1.0 if small > math.sqrt(2) - 1 else 0.0
    logarithm = halved * math.log(2) + 2.0 * _small_artanh((small - halved) / (small + (2.0 + halved)))
    return (x if x > 0.0 else 0.0) + logarithm


@inlined
def expit(x: float) -> float:
    small = exp(-abs(x))
    return (1.0 if x > 0.0 else small) / (1.0 + small)


@inlined
def tanh(x: float) -> float:
    shortfall = expm1(-2.0 * abs(x))
    return math.copysign(shortfall / (shortfall + 2.0), x)


@inlined
def logcosh(x: float) -> float:
    excess = expm1(abs(x))
    return abs(x) - math.log(2) if abs(x) > 20.0 else log1p(excess * excess / (2.0 * excess + 2.0))


@inlined
def xlogy(x: float, y: float) -> float:
    return 0.0 if x == 0.0 else x * log(y)


@inlined
def logaddexp(x: float, y: float) -> float:
    return (x if x > y else y) + softplus(-abs(x - y))


@inlined
def ndtr(x: float) -> float:
    return 0.5 * math.erfc(-x / math.sqrt(2))


@inlined
def _far_mills(x: float) -> float:
    """φ(x)/Φ(x) for x < −20, by Laplace's continued fraction."""
    ratio = -x
    for k in range(10, 0, -1):
        ratio = k / ratio - x
    return ratio


@inlined
def log_ndtr(x: float) -> float:
    if x < -20.0:
        return -0.5 * x * x - log(math.sqrt(2 * math.pi) * _far_mills(x))
    tail = ndtr(-abs(x))
    return log1p(-tail) if x > 0.0 else log(tail)


@inlined
def mills(x: float) -> float:
    if x < -20.0:
        return _far_mills(x)
    tail = ndtr(-abs(x))
    return exp(-0.5 * x * x) / (math.sqrt(2 * math.pi) * (1.0 - tail if x > 0.0 else tail))


@inlined
def log_softplus(x: float, value: float) -> float:
    return x if x < -40.0 else log(value)


@inlined
def log_gumbel(x: float) -> float:
    return x if x < -40.0 else log(-expm1(-exp(x)))


@inlined
def gaussian_over(x: float, own: float, top: float) -> float:
    return math.sqrt(2 * math.pi) * _far_mills(x) * exp(own - top) if x < -20.0 else exp(-0.5 * x * x - top)


@inlined
def where(condition: bool, then: float, otherwise: float) -> float:
    return float(then) if condition else float(otherwise)


_OWN = (
    exp, expm1, log, log1p, softplus, log_softplus, log_gumbel, expit, tanh, logcosh, xlogy, logaddexp, ndtr, log_ndtr,
    mills, gaussian_over, where,
)  # fmt: skip
_NUMPY = "abs arcsinh arctan cos cosh e float_power inf maximum minimum nan pi sign sin sinh sqrt"

# What a row function may call, under the names that the NumPy code uses.
FUNCTIONS: dict[str, Any] = {
    **{name: getattr(np, name) for name in _NUMPY.split()},
    **{function.__name__: function for function in _OWN},
    "erf": math.erf,
    "loggamma": math.lgamma,
}
