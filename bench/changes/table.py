"""Prints the size and the verdicts of each change, each verdict that is wrong, and the rates."""

import statistics
from collections.abc import Callable
from dataclasses import dataclass

from checks import Check
from corpus import UNCHANGED, Change
from sizes import COSTLY, MODES, SMALL, TWICE, Size

LARGE, MIDDLING, ORDINARY, DUE, NO_ROW = "twice or more", "1.3 to 2", "ordinary", "sets the limits", "in no row"


@dataclass(frozen=True)
class Result:
    change: Change
    mode: str
    # None where it is not measured.
    size: Size | None
    checks: list[Check]

    @property
    def row(self) -> str:
        """A change is costly by its size alone, and ordinary only if a team would pass it too."""
        if self.change.program.sets_limits:
            return DUE
        if self.size is None:
            return ORDINARY if self.change.name == UNCHANGED else NO_ROW
        if self.size.limits >= COSTLY:
            return LARGE if self.size.limits >= TWICE else MIDDLING
        return ORDINARY if self.size.limits < SMALL and self.change.wants == "pass" else NO_ROW

    def fault(self, check: Check) -> str | None:
        should_fail = self.row in (LARGE, MIDDLING) or self.change.wants == "fail"
        if check.code != int(should_fail):
            return {0: "passes", 1: "fails"}.get(check.code, f"exits with {check.code}")
        if self.change.words and not check.has_one_of(self.change.words):
            return f"says none of {', '.join(self.change.words)}"
        return None


def rates(results: list[Result]) -> dict[str, str]:
    def share(rows: list[str], holds: Callable[[Result, Check], bool], among: list[Result] = results) -> str:
        found = [holds(it, check) for it in among if it.row in rows for check in it.checks]
        return f"{sum(found)} of {len(found)}"

    def passes(_: Result, check: Check) -> bool:
        return check.code == 0

    caught = [Result(it.change, it.mode, it.size, [c for c in it.checks if c.code != 0]) for it in results]
    unchanged = [it for it in results if it.change.name == UNCHANGED and it.row == ORDINARY]
    starts = [check.starts for it in unchanged for check in it.checks]
    planted = [it for it in results if it.change.name != UNCHANGED]
    counted = [LARGE, MIDDLING, ORDINARY, NO_ROW]
    costly, ordinary = ([it for it in results if it.change.wants == wants] for wants in ["fail", "pass"])
    return {
        "labelled as costly, that pass": share(counted, passes, costly),
        "labelled as costly, that fail and are named": share(counted, lambda it, check: not it.fault(check), costly),
        "labelled as ordinary or unchanged, that fail": share(counted, lambda _, check: check.code != 0, ordinary),
        "changes that pass, of those at twice a limit or more": share([LARGE], passes),
        "of those between 1.3 times a limit and twice": share([MIDDLING], passes),
        "the finding names the change, of those that do not pass": share(
            [LARGE, MIDDLING], lambda it, check: check.code == 1 and check.has_one_of(it.change.words), caught
        ),
        "ordinary changes and unchanged starts that fail": share([ORDINARY], lambda _, check: check.code != 0),
        "starts for an unchanged program, median": f"{statistics.median(starts):g}" if starts else "",
        "starts in all": str(sum(check.starts for it in results for check in it.checks)),
        "right verdicts on changes to the programs that set the limits": share(
            [DUE], lambda it, check: check.code == int(it.change.wants == "fail"), planted
        ),
        "with the right word too": share([DUE], lambda it, check: it.fault(check) is None, planted),
    }


def print_table(head: list[str], rows: list[list[str]]) -> None:
    print()
    for row in [head, ["---"] * len(head), *rows]:
        print(f"| {' | '.join(row)} |")
    print()


def print_all(results: list[Result]) -> None:
    def cells(it: Result) -> list[str]:
        verdicts = " ".join(f"{check.code} ({check.starts})" for check in it.checks)
        return [it.change.title, it.change.wants, it.mode, str(it.size or ""), it.row, verdicts]

    print_table(["change", "a team wants", "mode", "limits", "row", "exit codes (starts)"], list(map(cells, results)))
    for it in results:
        if it.row in (LARGE, MIDDLING) and it.change.wants == "pass":
            print(f"{it.change.title}, {it.mode}: is labelled as ordinary, and counted as costly at {it.size}")
        for check in it.checks:
            if fault := it.fault(check):
                print(f"{it.change.title}, {it.mode}, load {check.load}, {it.row}: {fault}: {check.finding}")
    columns = [rates([it for it in results if it.mode == mode]) for mode in MODES]
    print_table(["", "against a baseline", "`--against`"], [[row, *(it[row] for it in columns)] for row in columns[0]])
