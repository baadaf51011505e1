"""Print a program as NumPy code, and turn it into a function with `sympy.lambdify`."""

from collections.abc import Callable
from typing import Any

import sympy as sp
from sympy.core.function import AppliedUndef
from sympy.printing.numpy import SciPyPrinter
from sympy.printing.precedence import PRECEDENCE

from derive.codegen.lowering.contraction import matmul
from derive.codegen.lowering.program import Program
from derive.codegen.lowering.runtime import NAMESPACE
from derive.codegen.lowering.terms import Term

_SPELLINGS = {
    **{name: f"np.{name}({{}})" for name in ("arange", "einsum", "expm1", "full", "log1p", "logaddexp", "where")},
    **{name: f"special.{name}({{}})" for name in ("expit", "log_ndtr", "loggamma", "ndtr", "xlogy")},
    "argsort": "np.argsort({})",
    "eigenvalues": "np.sort(np.real_if_close(np.linalg.eigvals({})))[::-1]",
    "exponential": "linalg.expm({})",
    "kronecker": "np.kron({})",
    "power": "linalg.fractional_matrix_power({})",
    "pseudoinverse": "np.linalg.pinv({})",
    "rank": "np.linalg.matrix_rank({})",
    "searchsorted": "np.searchsorted({})",
    "singular_values": "np.linalg.svdvals({})",
    "slogdet": "np.array(np.linalg.slogdet({}))",
    "undefined": "np.nan",
    "vec": "np.ravel({}, order='F')",
}


def compile_program(program: Program) -> Callable[..., list[Any]]:
    """Return a function from the arguments to the list of results."""
    function: Callable[..., list[Any]] = sp.lambdify(
        program.arguments,
        list(program.results),
        modules=[NAMESPACE],
        printer=ArrayPrinter(),
        cse=lambda results: (program.assignments, results),
        use_imps=False,
        docstring_limit=0,
    )
    return function


class ArrayPrinter(SciPyPrinter):  # type: ignore[misc]
    """Prints arrays as a person would write them: x.T @ r, z[:, None], a < b."""

    def _module_format(self, name: str, register: bool = True) -> str:
        return name.replace("numpy.", "np.").removeprefix("scipy.")

    def _atom(self, term: Term) -> str:
        return str(self.parenthesize(term, PRECEDENCE["Pow"]))

    def parenthesize(self, term: Term, level: int, strict: bool = False) -> str:
        return f"({self._print(term)})" if isinstance(term, matmul) else str(super().parenthesize(term, level, strict))

    def _print(self, term: Term, **settings: Any) -> str:
        """Dispatch on the name of an operation, so that it is not taken for the SymPy function of that name."""
        if not isinstance(term, AppliedUndef):
            return str(super()._print(term, **settings))
        name = term.func.__name__
        if write := getattr(self, f"_write_{name}", None):
            return str(write(*term.args))
        return _SPELLINGS.get(name, f"{name}({{}})").format(", ".join(map(self._print, term.args)))

    def _write_matmul(self, left: Term, right: Term) -> str:
        return f"{self._atom(left)} @ {self._atom(right)}"

    def _write_transpose(self, values: Term, *order: Term) -> str:
        return f"{self._atom(values)}.T" if len(order) == 2 else f"{self._atom(values)}.transpose{order}"

    def _write_pick(self, values: Term, *subscripts: Term) -> str:
        return f"{self._atom(values)}[{', '.join(map(self._print, subscripts))}]"

    def _write_span(self, start: Term, stop: Term) -> str:
        return f"{self._print(start) if start else ''}:{self._print(stop)}"

    def _write_maximum(self, *values: Term) -> str:
        return self._folded("np.maximum", *values)

    def _write_peak(self, value: Term) -> str:
        return self._atom(value)

    def _write_reduce(self, name: Term, values: Term, *axes: Term) -> str:
        along = [f"axis={axes[0] if len(axes) == 1 else axes}"] if axes else []
        if name.name in NAMESPACE:
            return f"{name}({', '.join([self._print(values), *along])})"
        return f"{self._atom(values)}.{name}({''.join(along)})"

    def _as_ordered_terms(self, terms: Term, order: object = None) -> list[Term]:
        """Print 1 - z rather than -z + 1."""
        return sorted(super()._as_ordered_terms(terms, order), key=lambda term: term.could_extract_minus_sign())

    def _print_Str(self, text: Term) -> str:
        return str(text.name)

    def _print_Pow(self, power: Term, rational: bool = False) -> str:
        if not power.exp.is_number and not power.base.is_Float:  # whole numbers would overflow
            return f"np.float_power({self._print(power.base)}, {self._print(power.exp)})"
        if power.exp.is_Integer and power.exp < 0:
            return f"1/{self.parenthesize(power.base**-power.exp, PRECEDENCE['Mul'])}"
        return str(super()._print_Pow(power, rational))

    def _print_Relational(self, relation: Term) -> str:
        return f"{self._print(relation.lhs)} {relation.rel_op} {self._print(relation.rhs)}"

    def _print_And(self, condition: Term) -> str:
        return " & ".join(f"({self._print(part)})" for part in condition.args)

    def _print_Or(self, condition: Term) -> str:
        return " | ".join(f"({self._print(part)})" for part in condition.args)

    def _print_Abs(self, call: Term) -> str:
        return f"np.abs({self._print(call.args[0])})"

    def _print_Max(self, call: Term) -> str:
        return self._folded("np.maximum", *call.args)

    def _print_Min(self, call: Term) -> str:
        return self._folded("np.minimum", *call.args)

    def _folded(self, function: str, first: Term, *rest: Term) -> str:
        return f"{function}({self._print(first)}, {self._folded(function, *rest)})" if rest else self._print(first)

    def _print_Integer(self, number: Term) -> str:
        return str(number) if abs(number) < 2**53 else self._print_Rational(number)

    def _print_Rational(self, number: Term) -> str:
        is_fraction = max(abs(number.p), number.q) < 2**53 and 10**6 % number.q != 0
        return f"{number.p}/{number.q}" if is_fraction else repr(float(number)).replace("inf", "np.inf")

    def _print_Pi(self, _: Term) -> str:
        return "np.pi"

    def _print_ImaginaryUnit(self, _: Term) -> str:
        return "np.nan"

    _print_ComplexInfinity = _print_ImaginaryUnit
