"""Seeded random claims whose truth is known by construction, in several kinds.

Each generator gives a true claim, a false one, and their premises. The letters are drawn too.
"""

from decimal import ROUND_DOWN, ROUND_HALF_UP, Decimal
from math import factorial, log
from string import Template

REAL_LETTERS = ("x", "y", "t", "u", "z", "s", "q", r"\theta ", r"\alpha ")
INTEGER_LETTERS = ("n", "m", "k", "N", "p")
RANDOM_LETTERS = ("X", "Y", "Z", "R", "U", "W", "G", "x", "r", "z", r"\xi ", r"\epsilon ")


def chosen(random, rows, **values):
    """One row, with $x and $y real letters, $n and $m integer ones, and the other names as given."""
    letters = zip("xynm", random.sample(REAL_LETTERS, 2) + random.sample(INTEGER_LETTERS, 2), strict=True)
    values = dict(letters) | values
    return [Template(part).substitute(values) for part in random.choice(rows)]


def premises(random):
    """The false claim fails, or has no value, somewhere inside its premises."""
    a = random.randint(2, 9) * 10 ** random.randint(0, 3)
    b, base = a + random.randint(1, 5), random.randint(2, 5)
    count = random.randint(30, 200)
    crossing = next(k for k in range(1, 99) if factorial(k) > base**k)
    rows = [
        (r"$x^2 + $ab \geq $sum $x - 7", r"$x^2 + $ab \geq $sum $x", r"$x > 1"),  # the roots are a and b
        (r"$x^2 + $ab \leq $sum $x", r"$x^2 + $ab \geq $sum $x", r"$a < $x < $b"),
        (r"\sum_{i=1}^{$n} \frac{1}{i} \geq $log", r"\sum_{i=1}^{$n} \frac{1}{i} \leq $log", r"$n > $count"),
        (r"$n! \geq $base^{$n}", r"$n! \leq $base^{$n}", r"$n \geq $crossing"),
        (r"\sum_{j=0}^\infty $x^{-j} = \frac{$x}{$x - 1}", r"\sum_{j=0}^\infty $x^j = \frac{1}{1 - $x}", r"$x > $base"),
        (r"\log($x^2) = 2 \log(-$x)", r"\log($x^2) = 2 \log $x", r"$x < -$a"),
        (r"\sqrt{$x $y} = \sqrt{-$x} \sqrt{-$y}", r"\sqrt{$x $y} = \sqrt{$x} \sqrt{$y}", r"$x < 0", r"$y < 0"),
        (r"|$x - $a| = $x - $a", r"|$x - $a| = $a - $x", r"$x > $b"),
        (r"\log(1 + $x) \leq $x", r"\log(1 + $x) \geq $x - $base $x^2", r"$x > -1"),
        (r"$x (1 - $x) \leq \frac{1}{4}", r"$x (1 - $x) \leq \frac{1}{4} - \frac{1}{$ab}", r"0 < $x < 1"),
        (r"\log $x \leq $a $x", r"$x \leq $a \log $x", r"$x > 2"),
        (r"$x^2 + $y^2 \geq 2 $x $y", r"$x^2 + $y^2 \geq (2 + \frac{1}{$a}) $x $y", r"$x > 0", r"$y > 0"),
    ]
    numbers = {"a": a, "b": b, "ab": a * b, "sum": a + b, "base": base, "count": count, "crossing": crossing}
    return chosen(random, rows, **numbers, log=int(log(count)))


def parity(random):
    """The false claim holds for the odd integers or for the even ones."""
    square, whole = r"$A \in \mathbb{R}^{$n \times $n}", r"$n \in \mathbb{N}"
    rows = [
        (r"\det(-$c $A) = (-$c)^{$n} \det($A)", r"\det(-$c $A) = $sign $c^{$n} \det($A)", square),
        (r"\det($A - $x I) = (-1)^{$n} \det($x I - $A)", r"\det($A - $x I) = $sign \det($x I - $A)", square),
        (r"\cos($n \pi) = (-1)^{$n}", r"\cos($n \pi) = $sign 1", whole),
        (r"(-$c)^{2 $n} = $c^{2 $n}", r"(-$c)^{$n} = $sign $c^{$n}", whole),
        (r"\sum_{i=1}^{$n} (-1)^i = \frac{(-1)^{$n} - 1}{2}", r"\sum_{i=1}^{$n} (-1)^i = \frac{$sign 1 - 1}{2}"),
        (
            r"\frac{d}{d$x} ($c - $x)^{$n} = -$n ($c - $x)^{$n - 1}",
            r"\frac{d}{d$x} ($c - $x)^{$n} = $sign $n ($x - $c)^{$n - 1}",
        ),
        (r"(-1)^{$n ($n + 1)} = 1", r"(-1)^{($n + $c) ($m + 1)} = 1", whole, r"$m \in \mathbb{N}"),
        (r"\lfloor $n / 2 \rfloor + \lceil $n / 2 \rceil = $n", r"2 \lfloor ($n + $c) / 2 \rfloor = $n + $c", whole),
    ]
    return chosen(random, rows, A=random.choice("ABHS"), c=random.randint(2, 5), sign=random.choice(("", "-")))


def limits(random):
    """The false limit does not exist, though it does along some sequence, or is what moderate values suggest."""
    a, b = random.sample(range(2, 10), 2)
    far, small = r"\lim_{$x \to \infty} ", r"\lim_{$x \to 0^+} "
    rows = [
        (far + r"\frac{\cos($a \pi $x)}{$x} = 0", far + r"\cos(2 \cdot $a \pi $x) = 1"),
        (far + r"\frac{\lfloor $a $x \rfloor}{$x} = $a", far + r"($a $x - \lfloor $a $x \rfloor) = 0"),
        (far + r"($x + \sin($a $x)) = \infty", far + r"$x \sin^2($a $x) = \infty"),
        (small + r"$x \sin($a / $x) = 0", small + r"\operatorname{sign}(\sin($a / $x)) = 1"),
        (far + r"\frac{(\log $x)^$a}{$x^{$slow}} = 0", far + r"\frac{(\log $x)^$a}{$x^{$slow}} = \infty"),
        (far + r"\frac{$a $x}{10^{$huge} + $x} = $a", far + r"\frac{$a $x}{10^{$huge} + $x} = 0"),
        (far + r"\frac{$a $x^2 + 1}{$b $x^2 - $x} = \frac{$a}{$b}", far + r"\frac{$a $x^2 + 1}{$b $x^2 - $x} = 1"),
        (r"\lim_{$n \to \infty} \frac{$huge^{$n}}{$n!} = 0", r"\lim_{$n \to \infty} \frac{$n!}{$huge^{$n}} = 0"),
        (r"\lim_{$n \to \infty} (1 + $a / $n)^{$n} = e^$a", r"\lim_{$n \to \infty} (-1)^{$n} (1 + $a / $n) = 1"),
    ]
    slow = f"{Decimal(b).scaleb(-random.randint(1, 6)):f}"
    return chosen(random, rows, a=a, b=b, slow=slow, huge=random.randint(20, 900))


def decimals(random):
    """The true result is rounded or cut off. The false one is the next decimal that neither gives."""
    a, b = (Decimal(random.randint(1, 999)).scaleb(-random.randint(0, 3)) for _ in range(2))
    rows = [(rf"{a:f} \times {b:f}", a * b), (rf"\frac{{{a:f}}}{{{b:f}}}", a / b), (f"{a:f} + {b:f}", a + b)]
    text, value = random.choice([*rows, (rf"\sqrt{{{a:f}}}", a.sqrt()), (f"{a:f} - {b:f}", a - b)])
    unit = Decimal(1).scaleb(-random.randint(1, 4))
    right = [value.quantize(unit, rounding) for rounding in (ROUND_HALF_UP, ROUND_DOWN)]
    return f"{text} = {random.choice(right):f}", f"{text} = {random.choice((min(right) - unit, max(right) + unit)):f}"


def precision(random):
    """The sides differ by less than any usual precision can show."""
    near = [r"\tanh($a)", r"\operatorname{erf}($a)", r"\frac{1}{1 + e^{-$a}}", r"\cos(10^{-$a})", r"1 - 2^{-$a}"]
    rows = [(f"{below} < 1", f"{below} {relation} 1") for below in near for relation in ("=", r"\geq")]
    rows.append((r"10^{$a} + 1 > 10^{$a}", r"10^{$a} + 1 = 10^{$a}"))
    return chosen(random, rows, a=random.randint(1, 9) * 10 ** random.randint(1, 4))


def expectations(random):
    """The false claim would hold if the random variables were constants, or were uncorrelated."""
    X, Y = random.sample(RANDOM_LETTERS, 2)
    rows = [
        (r"$E[($X - $E[$X])^2] = $E[$X^2] - $E[$X]^2", r"$E[$X^2] = $E[$X]^2"),
        (r"$E[$a $X + $Y] = $a $E[$X] + $E[$Y]", r"$E[$X $Y] = $E[$X] $E[$Y]"),
        (r"$V($a $X + 1) = $aa $V($X)", r"$V($a $X + 1) = $a $V($X)"),
        (r"$V($X + $Y) = $V($X) + $V($Y) + 2 $C($X, $Y)", r"$V($X - $Y) = $V($X) - $V($Y)"),
        (r"$C($X, $Y) = $E[$X $Y] - $E[$X] $E[$Y]", r"$C($a $X, $Y) = $C($X, $Y)"),
        (r"$E[e^{$X}] \geq e^{$E[$X]}", r"$E[e^{$X}] \leq e^{$E[$X]}"),
        (r"$E[($X + $a)^2] = $E[$X^2] + 2 \cdot $a $E[$X] + $aa", r"$E[\sin $X] = \sin $E[$X]"),
    ]
    a, mean = random.randint(2, 5), random.choice((r"\mathbb{E}", r"\operatorname{E}"))
    return chosen(random, rows, X=X, Y=Y, a=a, aa=a * a, E=mean, V=r"\operatorname{Var}", C=r"\operatorname{Cov}")
