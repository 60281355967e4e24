"""The stages of the benchmark on real changes. `changes.rs` runs them, and makes the load.

ROWS is a pattern for PROGRAM/CHANGE, ROUNDS the checks of a change in each mode, and PAIRS the most pairs for its size.
Each stage goes on from what an earlier run has left in the folder.
"""

import argparse
import os
import re
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext
from functools import cached_property
from itertools import product
from pathlib import Path

import peers
import sizes
from checkouts import Sides, sides
from checks import Gate, loads
from corpus import PROJECT, UNCHANGED, Change, all_changes
from starts import start, witnesses
from table import Result, print_all

# Under load so many checks go at a time, which shortens the wait, and adds each to the others' load.
LANES = 4

STAGES = {
    "build": "build each checkout, and see that it becomes ready",
    "size": "measure the true sizes, which takes a quiet machine",
    "baseline": "write the baselines, likewise",
    "check": "make the checks that are planned for --load",
    "report": "print the tables",
    "show": "make one more check of each change, and print its report",
}


class Benchmark:
    def __init__(self, gate: Gate, changes: list[Change], modes: list[str], load: int) -> None:
        self.gate, self.home, self.modes, self.load = gate, gate.home, modes, load
        self.rounds = int(os.environ.get("ROUNDS", "2"))
        self.database = threading.Lock()
        self.cases = [(change, sides(self.home, change)) for change in changes]

    @cached_property
    def variables(self) -> dict[str, str]:
        return witnesses(self.home)

    def reset(self, both: Sides) -> None:
        """Leaves the database as the base has migrated it."""
        if both.base.program.has_database:
            peers.empty_database()
            start(both.base, self.variables)

    def build(self) -> None:
        for change, both in self.cases:
            for side in [both.base, both.changed]:
                if not (stamp := side.folder / ".git/started").exists():
                    print(f"starting {change.program.name}/{side.folder.name.rstrip('_')}", flush=True)
                    self.reset(both)
                    start(side, self.variables)
                    stamp.touch()

    def size(self) -> None:
        most = int(os.environ.get("PAIRS", "20"))
        for change, both in self.cases:
            is_needed = change.name != UNCHANGED and not change.program.sets_limits
            if is_needed and not sizes.is_enough(sizes.pairs_of(self.home, both), most):
                print(f"sizing {change.title}", flush=True)
                self.reset(both)
                sizes.measure(self.home, both, self.variables, most)

    def baseline(self) -> None:
        for _, both in self.cases:
            if sizes.BASELINE in self.modes and not self.gate.baseline(both.base).exists():
                self.reset(both)
                self.gate.write_baseline(both.base)

    def check(self) -> None:
        with ThreadPoolExecutor(LANES if self.load else 1) as lanes:
            list(lanes.map(lambda case: self.check_one(*case), self.cases))

    def check_one(self, change: Change, both: Sides) -> None:
        for mode, (number, load) in product(self.modes, enumerate(loads(change, self.rounds))):
            if load == self.load and self.gate.stored(both, mode, number) is None:
                with self.database if change.program.has_database else nullcontext():
                    self.reset(both)
                    check = self.gate.check(change, both, mode, load)
                self.gate.store(both, mode, number, check)
                print(f"{change.title}, {mode}, load {load}: exit {check.code} after {check.starts}", flush=True)

    def report(self) -> None:
        results = []
        for change, both in self.cases:
            pairs = sizes.pairs_of(self.home, both)
            for mode in self.modes:
                stored = (self.gate.stored(both, mode, number) for number in range(len(loads(change, self.rounds))))
                size = sizes.size(pairs, mode) if pairs else None
                results.append(Result(change, mode, size, [check for check in stored if check]))
        print_all(results)

    def show(self) -> None:
        self.baseline()
        for change, both in self.cases:
            for mode in self.modes:
                self.reset(both)
                check = self.gate.check(change, both, mode, self.load)
                print(f"## {change.title}, {mode}: exit {check.code} after {check.starts}, in {both.changed.folder}")
                print(check.report, flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("binary", type=Path, help="the coldstart to test")
    parser.add_argument("stages", nargs="+", choices=STAGES, help="\n".join(map(": ".join, STAGES.items())))
    parser.add_argument("--folder", type=Path, default=PROJECT / "target/tmp/changes")
    parser.add_argument("--load", type=int, default=0, help="the busy loops that the caller keeps running")
    parser.add_argument("--mode", choices=sizes.MODES, help="only this one")
    parser.add_argument("--flag", action="append", default=[], help="one more for check, as --flag=--fail-on=work")
    options = parser.parse_args()

    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    changes = [it for it in all_changes() if re.search(os.environ.get("ROWS", ""), it.title)]
    gate = Gate(options.folder.resolve(), options.binary.resolve(), options.flag)
    benchmark = Benchmark(gate, changes, [options.mode] if options.mode else sizes.MODES, options.load)
    peers.serve_stub()
    with peers.postgres() if any(it.program.has_database for it in changes) else nullcontext():
        for stage in options.stages:
            getattr(benchmark, stage)()


if __name__ == "__main__":
    main()
