"""Prints the tables of coefficients in lib/Conversion/ExpandMath. With --check, fails if the sources have others.

Each polynomial interpolates its function at the Chebyshev nodes of its range, and is then rounded to its float type.
"""

import re
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
from mpmath import atan, chebyfit, erf, erfc, exp, log, mp, mpf, sqrt, tanh

Function = Callable[[Any], Any]
SOURCES = Path(__file__).resolve().parents[1] / "lib/Conversion/ExpandMath"
mp.dps = 60


def odd_tail(function: Function) -> Function:
    """p, such that function(x) = x + x^3 p(x^2)."""
    return lambda square: (function(sqrt(square)) / sqrt(square) - 1) / square


def erf_ratio(square: Any) -> Any:
    return erf(sqrt(square)) / sqrt(square) - 1


def scaled_erfc(k: int, largest: float) -> tuple[Function, Any, Any]:
    """(1 + 2x) exp(x^2) erfc(x) - 1 as a function of (x - k) / (x + k), and the range of that."""

    def function(t: Any) -> Any:
        x = k * (1 + t) / (1 - t)
        return (1 + 2 * x) * exp(x * x) * erfc(x) - 1

    return function, -1, (largest - k) / (largest + k)


# For each table, its function, the ends of the range, and the number of coefficients.
FITS = {
    "kTanhSingle": (odd_tail(tanh), 0, mpf("0.36"), 5),
    "kTanhDouble": (odd_tail(tanh), 0, mpf("0.36"), 11),
    "kErfSingle": (erf_ratio, 0, 1, 7),
    "kErfDouble": (erf_ratio, 0, 1, 12),
    "kErfTailSingle": (lambda x: log(erfc(x + 1), 2), 0, 3, 8),
    "kErfcSingle": (*scaled_erfc(2, 10.1), 11),
    "kErfcDouble": (*scaled_erfc(4, 27.3), 23),
    "kAtanSingle": (odd_tail(atan), 0, 1, 9),
    "kAtanDouble": (odd_tail(atan), 0, 1, 20),
}


def tables() -> Iterator[tuple[str, list[str]]]:
    """Each table's name, and its coefficients from the constant one up."""
    for name, (function, low, high, count) in FITS.items():
        exact = [float(each) for each in reversed(chebyfit(function, [low, high], count))]
        yield name, [f"{np.float32(each):.9g}" if name.endswith("Single") else repr(each) for each in exact]


if __name__ == "__main__":
    sources = "".join(path.read_text() for path in SOURCES.glob("*.cpp"))
    stale = []
    for name, coefficients in tables():
        print(f"constexpr double {name}[] = {{{', '.join(coefficients)}}};")
        committed = re.search(rf"{name}\[\] = {{(.*?)}}", sources, re.DOTALL)
        if not committed or committed[1].replace(",", " ").split() != coefficients:
            stale.append(name)
    if stale and "--check" in sys.argv:
        sys.exit(f"the sources have other coefficients in {', '.join(stale)}")
