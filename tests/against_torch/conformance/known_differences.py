"""Every known difference from torch, with its reason. Each still counts as a disagreement."""

import re
from typing import NamedTuple

from against_torch.conformance.cases import ROUNDING


class Known(NamedTuple):
    ops: str  # a pattern for the OpInfo's whole name
    report: str  # a pattern to find in "<case> -> <difference>"
    reason: str


KNOWN_DIFFERENCES = [
    Known("complex", r"complex\(float16", "lazyt has no complex32"),
    Known(
        ".*",
        f"-> {ROUNDING}",
        "torch rounds intermediate results or sums in another order; lazyt's answer is within"
        " tolerance of the float64 one, or no further from it than torch's",
    ),
    Known(
        ".*",
        "did not raise .*(unsupported operation: (some|more than one) element|single memory loc)",
        "a write whose source overlaps its target reads the old values, as in NumPy",
    ),
    Known(
        "logcumsumexp",
        r"complex.*Greatest absolute difference: 6\.2831",
        "a complex logarithm is defined up to 2 pi i, and the order of summation picks the branch",
    ),
]


def reason_for(name, report):
    for known in KNOWN_DIFFERENCES:
        if re.fullmatch(known.ops, name) and re.search(known.report, report):
            return known.reason
    return None
