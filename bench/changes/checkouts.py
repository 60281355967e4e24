"""Makes a built git repository of each base, and of each change as a branch off its base's `main`."""

import hashlib
import os
import shlex
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path

from corpus import Change, Layer, Program

BUILD = "sh build.sh"

# Equal inputs are built once, also in the checkouts that coldstart makes.
BUILD_SCRIPT = """set -e
kept={store}/$(find build.sh {inputs} -type f | LC_ALL=C sort | xargs sha256sum | sha256sum | cut -c 1-16)
rm -rf {output}
if [ -e "$kept" ]; then
  cp -al "$kept" {output} 2>/dev/null || {{ rm -rf {output}; cp -a "$kept" {output}; }}
else
{build}
  rm -rf "$kept.part"
  cp -a {output} "$kept.part"
  mv "$kept.part" "$kept"
fi
"""

# With one author and date, equal bases are one commit.
GIT = {
    "GIT_CONFIG_GLOBAL": os.devnull,
    **{
        f"GIT_{role}_{key}": value
        for role in ["AUTHOR", "COMMITTER"]
        for key, value in [("NAME", "bench"), ("EMAIL", "bench@example.com"), ("DATE", "2026-01-01T00:00:00Z")]
    },
}


@dataclass(frozen=True)
class Checkout:
    program: Program
    folder: Path
    # Of all that it is made from.
    digest: str


@dataclass(frozen=True)
class Sides:
    base: Checkout
    changed: Checkout


def shell(script: str, folder: Path) -> None:
    done = subprocess.run(
        ["sh", "-ec", script], cwd=folder, env=os.environ | GIT, capture_output=True, text=True, check=False
    )
    if done.returncode != 0:
        raise RuntimeError(f"`{script}` failed in {folder}:\n{done.stdout[-3000:]}{done.stderr[-3000:]}")


def sides(home: Path, change: Change) -> Sides:
    """Each is made unless an earlier run has left it."""
    base = checkout(home, change.program, change.base_name, change.base, [])
    return Sides(base, checkout(home, change.program, change.name, change.base, [change.layer]))


def checkout(home: Path, program: Program, name: str, base: list[Layer], branch: list[Layer]) -> Checkout:
    # All have paths of one length, since a longer one makes Boot's loader allocate more.
    folder = home / program.name / f"{name:_<24}"
    sources = [file.read_bytes() for layer in base + branch for file in layer.reads()]
    digest = hashlib.sha256(repr((folder, program, base, branch, sources, BUILD_SCRIPT)).encode()).hexdigest()[:16]
    stamp = folder / ".git/built"
    if not stamp.exists() or stamp.read_text() != digest:
        print(f"building {program.name}/{name}", flush=True)
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir(parents=True)
        (home / "built").mkdir(exist_ok=True)
        script = BUILD_SCRIPT.format(store=shlex.quote(str(home / "built")), **vars(program))
        (folder / "build.sh").write_text(script if program.build else "")
        (folder / ".gitignore").write_text(f"__pycache__\n{program.output}\n")
        commit(folder, "git init --initial-branch main", base)
        if branch:
            commit(folder, "git switch --create change", branch)
        shell(BUILD, folder)
        stamp.write_text(digest)
    return Checkout(program, folder, digest)


def commit(folder: Path, begin: str, layers: list[Layer]) -> None:
    for layer in layers:
        layer.apply(folder)
    shell(f"{begin}; git add --all; git commit --message 'Write the service'", folder)
