"""Runs coldstart on a change, as a team would."""

import hashlib
import json
import shlex
import shutil
import subprocess
import tempfile
import zlib
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from checkouts import BUILD, Checkout, Sides
from corpus import UNCHANGED, Change
from sizes import BASELINE

# An unchanged program is checked this many times as often as a change.
UNCHANGED_TIMES = 5


@dataclass(frozen=True)
class Check:
    code: int
    starts: int
    load: int
    # The verdict's sentence and the first finding, or else the error.
    finding: str
    report: str

    def has_one_of(self, words: list[str]) -> bool:
        """A failure must name its cause first. A pass need only mention it."""
        return any(word.lower() in (self.finding if self.code else self.report).lower() for word in words)


def loads(change: Change, rounds: int) -> list[int]:
    """The busy loops beside each of its checks: none for every second one, and else two to eight."""
    first = zlib.crc32(change.title.encode())
    count = rounds * (UNCHANGED_TIMES if change.name == UNCHANGED else 1)
    return [2 + turn % 7 if turn % 2 else 0 for turn in range(first, first + count)]


@dataclass(frozen=True)
class Gate:
    home: Path
    binary: Path
    # More flags for `check`, such as an earlier build needs.
    flags: list[str]

    @cached_property
    def folder(self) -> Path:
        """Each binary has its own baselines and results."""
        digest = hashlib.sha256(self.binary.read_bytes() + repr(self.flags).encode()).hexdigest()[:12]
        (self.home / "checks" / digest).mkdir(parents=True, exist_ok=True)
        return self.home / "checks" / digest

    def run(self, checkout: Checkout, words: list[str]) -> subprocess.CompletedProcess[str]:
        readiness = [] if checkout.program.ready_line else ["--ready-listen"]
        command = [str(self.binary), *words, *readiness, "--", *checkout.program.command]
        return subprocess.run(
            command, cwd=checkout.folder, stdin=subprocess.DEVNULL, capture_output=True, text=True, check=False
        )

    def baseline(self, base: Checkout) -> Path:
        return self.folder / f"{base.digest}-baseline.json"

    def write_baseline(self, base: Checkout) -> None:
        done = self.run(base, ["baseline", f"--baseline={self.baseline(base)}"])
        if done.returncode != 0:
            raise RuntimeError(f"no baseline of {base.folder}:\n{done.stdout}{done.stderr}")

    def file(self, sides: Sides, mode: str, number: int) -> Path:
        return self.folder / f"{sides.changed.digest}-{mode}-{number}.json"

    def stored(self, sides: Sides, mode: str, number: int) -> Check | None:
        file = self.file(sides, mode, number)
        return Check(**json.loads(file.read_text())) if file.exists() else None

    def store(self, sides: Sides, mode: str, number: int, check: Check) -> None:
        self.file(sides, mode, number).write_text(json.dumps(vars(check)))

    def check(self, change: Change, sides: Sides, mode: str, load: int) -> Check:
        folder = sides.changed.folder
        for cache in folder.glob("**/__pycache__") if change.is_fresh else []:
            if not cache.is_relative_to(folder / change.program.output):
                shutil.rmtree(cache)
        other = (
            [f"--baseline={self.baseline(sides.base)}"] if mode == BASELINE else ["--against=main", "--build", BUILD]
        )
        with tempfile.TemporaryDirectory() as scratch:
            starts, result = Path(scratch, "starts"), Path(scratch, "check.json")
            starts.touch()
            counting = f"--prepare=echo >> {shlex.quote(str(starts))}"
            done = self.run(sides.changed, ["check", *other, counting, "-o", "-", "-o", str(result), *self.flags])
            work = (json.loads(result.read_text()).get("work") if result.exists() else None) or {}
            said = [it["message"] for it in [work, *work.get("findings", [])[:1]] if it]
            finding = " | ".join(said if done.returncode in (0, 1) else [*said, done.stderr.strip()[-500:]])
            # The folder has the name of the change, which must not pass for a finding's word.
            finding, report = (it.replace(folder.name, "checkout") for it in [finding, done.stdout + done.stderr])
            return Check(done.returncode, len(starts.read_text()), load, finding, report)
