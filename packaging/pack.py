"""Packs a built binary as a wheel and as an npm package. The arguments are the binary, its target and a folder."""

import base64
import hashlib
import io
import json
import sys
import tarfile
import zipfile
from pathlib import Path
from subprocess import check_output

PROJECT = Path(__file__).parent.parent
SUMMARY = "A start-up profiler and regression gate for Python, Node, Go and the JVM"
LICENSE = "MIT OR Apache-2.0"
LICENSES = {file.name: file.read_bytes() for file in sorted(PROJECT.glob("LICENSE-*"))}

# By target: the wheel's platforms, and npm's system and processor. A static binary fits either C library.
TARGETS = {
    "x86_64-unknown-linux-musl": (["manylinux_2_17_x86_64", "musllinux_1_1_x86_64"], "linux", "x64"),
    "aarch64-unknown-linux-musl": (["manylinux_2_17_aarch64", "musllinux_1_1_aarch64"], "linux", "arm64"),
    "aarch64-apple-darwin": (["macosx_11_0_arm64"], "darwin", "arm64"),
    "x86_64-pc-windows-msvc": (["win_amd64"], "win32", "x64"),
}


def mode_of(name: str, binary: Path) -> int:
    return 0o755 if name.endswith(f"/{binary.name}") else 0o644


def write_wheel(binary: Path, version: str, platforms: list[str], folder: Path) -> Path:
    info = f"coldstart-{version}.dist-info"
    metadata = ["Metadata-Version: 2.4", "Name: coldstart", f"Version: {version}", f"Summary: {SUMMARY}"]
    metadata += [f"License-Expression: {LICENSE}", *(f"License-File: {name}" for name in LICENSES)]
    wheel = ["Wheel-Version: 1.0", "Generator: coldstart", "Root-Is-Purelib: false"]
    wheel += [f"Tag: py3-none-{platform}" for platform in platforms]
    files = {
        f"coldstart-{version}.data/scripts/{binary.name}": binary.read_bytes(),
        f"{info}/METADATA": "\n".join([*metadata, ""]).encode(),
        f"{info}/WHEEL": "\n".join([*wheel, ""]).encode(),
        **{f"{info}/licenses/{name}": text for name, text in LICENSES.items()},
    }
    record = [
        f"{name},sha256={base64.urlsafe_b64encode(hashlib.sha256(content).digest()).decode().rstrip('=')},{len(content)}"
        for name, content in files.items()
    ]
    files[f"{info}/RECORD"] = "\n".join([*record, f"{info}/RECORD,,", ""]).encode()
    path = folder / f"coldstart-{version}-py3-none-{'.'.join(platforms)}.whl"
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in files.items():
            entry = zipfile.ZipInfo(name)
            entry.create_system, entry.external_attr = 3, (0o100000 | mode_of(name, binary)) << 16
            archive.writestr(entry, content, zipfile.ZIP_DEFLATED)
    return path


def write_npm_package(binary: Path, version: str, system: str, processor: str, folder: Path) -> Path:
    manifest = {
        "name": "coldstart",
        "version": version,
        "description": SUMMARY,
        "license": LICENSE,
        "bin": {"coldstart": f"bin/{binary.name}"},
        "os": [system],
        "cpu": [processor],
    }
    files = {
        "package.json": json.dumps(manifest, indent=2).encode(),
        f"bin/{binary.name}": binary.read_bytes(),
        **LICENSES,
    }
    path = folder / f"coldstart-{version}-{system}-{processor}.tgz"
    with tarfile.open(path, "w:gz") as archive:
        for name, content in files.items():
            entry = tarfile.TarInfo(f"package/{name}")
            entry.size, entry.mode = len(content), mode_of(name, binary)
            archive.addfile(entry, io.BytesIO(content))
    return path


def main() -> None:
    binary, target, folder = Path(sys.argv[1]), sys.argv[2], Path(sys.argv[3])
    if target not in TARGETS:
        sys.exit(f"There is no wheel or npm package for {target}, only for {', '.join(TARGETS)}.")
    platforms, system, processor = TARGETS[target]
    version = check_output([binary, "--version"], text=True).split()[1]
    print(write_wheel(binary, version, platforms, folder))
    print(write_npm_package(binary, version, system, processor, folder))


if __name__ == "__main__":
    main()
