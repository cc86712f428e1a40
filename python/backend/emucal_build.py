"""Builds wheels that carry the program emucal.

For pip this is a build backend (PEP 517), which compiles the program with Go. For a release it packs one that is built:

    emucal_build.py PROGRAM OS ARCH VERSION FOLDER
"""

from __future__ import annotations

import base64
import hashlib
import os
import re
import shutil
import subprocess
import sys
import tarfile
import tempfile
import zipfile
from pathlib import Path
from typing import Any

if sys.version_info >= (3, 11):
    import tomllib
else:
    import tomli as tomllib

ROOT = Path(__file__).resolve().parents[2]
PACKAGES = [ROOT / "python/emucal", ROOT / "plugins/python/emucal_plugin"]
PROGRAM = "emucal/bin/emucal"
# The program is static, so it suits any C library.
PLATFORMS = {
    ("linux", "amd64"): ["manylinux2014_x86_64", "musllinux_1_1_x86_64"],
    ("linux", "arm64"): ["manylinux2014_aarch64", "musllinux_1_1_aarch64"],
    ("darwin", "amd64"): ["macosx_12_0_x86_64"],
    ("darwin", "arm64"): ["macosx_12_0_arm64"],
}


def build_wheel(wheel_directory: str, config_settings: Any = None, metadata_directory: Any = None) -> str:
    if not shutil.which("go"):
        sys.exit("Building emucal needs Go on PATH. The wheels of a release need none.")
    system, architecture = output("go", "env", "GOOS", "GOARCH").split()
    version = source_version()
    with tempfile.TemporaryDirectory() as folder:
        program = Path(folder, "emucal")
        stamp = f"-s -w -X {output('go', 'list', '-m')}/internal/version.version=v{version}"
        output("go", "build", "-trimpath", "-buildvcs=false", "-ldflags", stamp, "-o", str(program), "./cmd/emucal")
        return write_wheel(program, system, architecture, version, Path(wheel_directory))


def build_sdist(sdist_directory: str, config_settings: Any = None) -> str:
    name = f"emucal-{source_version()}"
    with tarfile.open(Path(sdist_directory, f"{name}.tar.gz"), "w:gz") as archive, tempfile.NamedTemporaryFile() as info:
        for file in output("git", "ls-files", "-z").strip("\0").split("\0"):
            archive.add(ROOT / file, f"{name}/{file}")
        Path(info.name).write_text(metadata(source_version()))
        archive.add(info.name, f"{name}/PKG-INFO")
    return f"{name}.tar.gz"


def output(*command: str) -> str:
    return subprocess.check_output(command, cwd=ROOT, env=os.environ | {"CGO_ENABLED": "0"}, text=True).strip()


def source_version() -> str:
    """Return the version of a source archive, or that of the latest tag with any commits since."""
    if (ROOT / "PKG-INFO").exists():
        return (ROOT / "PKG-INFO").read_text().partition("\nVersion: ")[2].split()[0]
    if not (ROOT / ".git").exists():
        return "0.0.0"
    described = output("git", "describe", "--tags", "--always", "--match", "v[0-9]*")
    return wheel_version(described[1:] if described.startswith("v") else f"0.0.0-g{described}")


def wheel_version(version: str) -> str:
    """Turn 1.2.0-rc1 into 1.2.0rc1, and 1.2.0-3-gabc into 1.2.0+3.gabc."""
    release, _, rest = re.sub(r"-(a|b|rc)\.?(\d+)", r"\1\2", version, count=1).partition("-")
    return f"{release}+{rest.replace('-', '.').lower()}".rstrip("+")


def project() -> Any:
    return tomllib.loads((ROOT / "python/pyproject.toml").read_text())["project"]


def metadata(version: str) -> str:
    p = project()
    lines = ["Metadata-Version: 2.1", f"Name: {p['name']}", f"Version: {version}", f"Summary: {p['description']}"]
    lines += [f"Requires-Python: {p['requires-python']}", *(f"Requires-Dist: {need}" for need in p["dependencies"])]
    for extra, needs in p["optional-dependencies"].items():
        lines += [f"Provides-Extra: {extra}", *(f"Requires-Dist: {need}; extra == '{extra}'" for need in needs)]
    return "\n".join(lines) + "\n"


def write_wheel(program: Path, system: str, architecture: str, version: str, folder: Path) -> str:
    platforms, info = PLATFORMS[system, architecture], f"emucal-{version}.dist-info"
    files = {PROGRAM: program.read_bytes()}
    for package in PACKAGES:
        files |= {f"{package.name}/{file.name}": file.read_bytes() for file in sorted(package.iterdir()) if file.is_file()}
    for file in [ROOT / "LICENSE", *sorted(ROOT.glob("licenses/**/*"))]:  # a release gathers those of the linked modules
        if file.is_file():
            files[f"{info}/licenses/{file.relative_to(ROOT).as_posix().removeprefix('licenses/')}"] = file.read_bytes()
    tags = "".join(f"Tag: py3-none-{platform}\n" for platform in platforms)
    scripts = "".join(f"{name} = {target}\n" for name, target in project()["scripts"].items())
    files[f"{info}/METADATA"] = metadata(version).encode()
    files[f"{info}/WHEEL"] = f"Wheel-Version: 1.0\nGenerator: emucal_build\nRoot-Is-Purelib: false\n{tags}".encode()
    files[f"{info}/entry_points.txt"] = f"[console_scripts]\n{scripts}".encode()
    record = "".join(f"{path},sha256={digest(contents)},{len(contents)}\n" for path, contents in files.items())
    files[f"{info}/RECORD"] = f"{record}{info}/RECORD,,\n".encode()

    name = f"emucal-{version}-py3-none-{'.'.join(platforms)}.whl"
    with zipfile.ZipFile(folder / name, "w") as wheel:
        for path, contents in files.items():
            entry = zipfile.ZipInfo(path)  # without a date, so that equal sources give equal wheels
            entry.external_attr = (0o100755 if path == PROGRAM else 0o100644) << 16
            wheel.writestr(entry, contents, zipfile.ZIP_DEFLATED)
    return name


def digest(contents: bytes) -> str:
    return base64.urlsafe_b64encode(hashlib.sha256(contents).digest()).decode().rstrip("=")


if __name__ == "__main__":
    built, goos, goarch, tag, target = sys.argv[1:]
    write_wheel(Path(built), goos, goarch, wheel_version(tag), Path(target))
