"""The true size of a change, in multiples of a limit, from pairs of starts that coldstart has no part in."""

import json
import statistics
from dataclasses import dataclass
from pathlib import Path

from checkouts import Sides
from starts import Start, start

BASELINE, AGAINST = "baseline", "against"
MODES = [BASELINE, AGAINST]
CPU_SHARE = {BASELINE: 0.25, AGAINST: 0.1}
# By measure, its limit as a share of the base's start, and the floor of that.
LIMITS = {
    "allocation": (0.02, 1e6),
    "classes": (0.02, 50),
    "new code": (0.02, 10),
    "waits": (0, 100),
    "memory": (0.2, 10e6),
}
CPU_FLOOR_MS = 5
# In limits: a change is ordinary below the first, and costly from the second. It is large from the third.
SMALL, COSTLY, TWICE = 0.7, 1.3, 2
FEWEST_PAIRS = 3

# By measure, what the base has and what the change adds.
Pair = dict[str, tuple[float, float]]


@dataclass(frozen=True, order=True)
class Size:
    limits: float
    # About two standard errors.
    error: float
    measure: str

    def __str__(self) -> str:
        return f"{self.limits:.1f} ± {self.error:.1f} by {self.measure}"


def new_code_ms(before: Start, after: Start) -> float:
    """What new modules take, less what those took that are gone, or have handed over most of their work."""
    old, new = before.module_ms, after.module_ms
    added = sum(millis for name, millis in new.items() if name not in old)
    lost = sum(millis - new.get(name, 0) for name, millis in old.items() if new.get(name, 0) < millis / 4)
    return added - lost


def pair(before: Start, after: Start) -> Pair:
    def grown(field: str) -> tuple[float, float]:
        return getattr(before, field), getattr(after, field) - getattr(before, field)

    return {
        "allocation": grown("allocated_bytes"),
        "classes": grown("classes"),
        "new code": (before.cpu_ms, new_code_ms(before, after)),
        "waits": grown("wait_ms"),
        "memory": grown("memory_bytes"),
        "CPU time": grown("cpu_ms"),
    }


def file_of(home: Path, sides: Sides) -> Path:
    return home / "sizes" / f"{sides.changed.digest}.json"


def pairs_of(home: Path, sides: Sides) -> list[Pair]:
    file = file_of(home, sides)
    return json.loads(file.read_text()) if file.exists() else []


def is_enough(pairs: list[Pair], most: int) -> bool:
    """More pairs are spent only on a size whose row is in doubt."""
    if len(pairs) < FEWEST_PAIRS:
        return False
    sizes = [size(pairs, mode) for mode in MODES]
    return len(pairs) >= most or all(
        abs(it.limits - edge) > it.error for it in sizes for edge in [SMALL, COSTLY, TWICE]
    )


def measure(home: Path, sides: Sides, variables: dict[str, str], most: int) -> None:
    """Goes on from the pairs of an earlier run. The sides take turns in going first."""
    pairs = pairs_of(home, sides)
    # A first start writes bytecode, and applies migrations.
    start(sides.base, variables)
    start(sides.changed, variables)
    while not is_enough(pairs, most):
        order = -1 if len(pairs) % 2 else 1
        starts = [start(side, variables) for side in [sides.base, sides.changed][::order]]
        pairs.append(pair(*starts[::order]))
    file_of(home, sides).parent.mkdir(exist_ok=True)
    file_of(home, sides).write_text(json.dumps(pairs))


def size(pairs: list[Pair], mode: str) -> Size:
    """The largest among the medians of the measures."""
    sizes = []
    for name, (share, floor) in (LIMITS | {"CPU time": (CPU_SHARE[mode], CPU_FLOOR_MS)}).items():
        multiples = [added / max(share * base, floor) for base, added in (it[name] for it in pairs)]
        low, _, high = statistics.quantiles(multiples)
        # The notch of a box plot (McGill, Tukey and Larsen, 1978).
        sizes.append(Size(statistics.median(multiples), 1.58 * (high - low) / len(pairs) ** 0.5, name))
    return max(sizes)
