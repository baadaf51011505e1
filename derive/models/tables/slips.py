"""Detect likely mistakes in a readable table: a row of totals, and unintended classes."""

import re
import unicodedata
from collections.abc import Iterator

import numpy as np

from derive.arrays import Array

LIKE_A_NUMBER = re.compile(r"['($€£¥+−–\s-]*[.,]?\d[\d.,_'’\s/:-]*([eE][+-]?\d+)?[\s%)€$£-]*")
UNCLEAR_MARK = re.compile(r"[+−-]?([\d.]*,\d+([eE][+-]?\d+)?|\d{1,3}([.,\s]\d{3})+([.,]\d*)?)")
_MISSING = re.compile(r"#.*[!?]|#?n/?a|nan|null|[?.–—-]+", re.IGNORECASE)
_FEWEST_SUMMED = 5  # rows; a smaller table can end in its total by chance


def ends_in_total(values: Array) -> bool:
    """Whether the last row is the sum of the others, in each column, and not merely a copy of one of them."""
    last, above = values[-1], values[:-1]
    with np.errstate(all="ignore"):
        is_sum = len(above) >= _FEWEST_SUMMED and np.allclose(above.sum(axis=0), last, rtol=1e-9, atol=0)
    return bool(is_sum and np.any((last != 0) & (above != last).all(axis=0)))


def doubtful_labels(labels: list[str], rows: int) -> Iterator[tuple[str, str]]:
    """Yield the labels that are more likely mistakes than classes, each with the reason."""
    spellings: dict[str, str] = {}
    for label in labels:
        if _MISSING.fullmatch(label) and len(labels) > 2:
            yield label, f"{label!r} looks like a missing value"
        folded = " ".join(unicodedata.normalize("NFKC", label).casefold().rstrip(".").split())
        if (first := spellings.setdefault(folded, label)) != label:
            yield label, f"{label!r:.60} looks like another spelling of {first!r:.60}"
    if len(labels) > max(20, rows / 2):
        yield labels[0], f"{labels[0]!r:.60} is one of {len(labels):,} different texts in {rows:,} rows"
