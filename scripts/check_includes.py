"""Checks that the named C files include only what their part of the project may use."""

import re
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
SEARCH_PATH = ["", "runtime", "runtime/cli", "runtime/amdgpu", "runtime/include", "recompiler",
               "recompiler/include", "capture", "capture/include"]

# The first folder that holds a file decides which of the project's headers it may include.
MAY_USE = {
    "recompiler/": ("recompiler/",),
    "capture/": ("capture/",),
    "layer/": ("layer/", "runtime/include/", "capture/"),
    "runtime/hle/": ("runtime/hle/", "runtime/include/"),
    "runtime/amdgpu/": ("runtime/amdgpu/", "runtime/include/"),
    "runtime/cli/": ("runtime/cli/", "runtime/hle/", "runtime/amdgpu/", "runtime/include/",
                     "recompiler/include/", "capture/"),
    "runtime/": ("runtime/", "recompiler/include/", "capture/", "manifests/"),
}
FRONT_ENDS = ("runtime/hle/", "runtime/amdgpu/", "runtime/cli/")

# These parts are portable C: no operating system and no Vulkan. The recompiler has no files either.
PORTABLE = ("recompiler/", "capture/")
PLATFORM_HEADER = re.compile(r"(sys|linux|vulkan)/|(unistd|pthread|fcntl|dlfcn|dirent|strings)\.h")
INCLUDE = re.compile(r'^\s*#\s*include\s*["<]([^">]+)[">]', re.MULTILINE)


def resolve(source: Path, name: str) -> str | None:
    for folder in [source.parent, *(ROOT / entry for entry in SEARCH_PATH)]:
        header = (folder / name).resolve()
        if header.is_file() and header.is_relative_to(ROOT):
            return header.relative_to(ROOT).as_posix()
    return None


def is_allowed(source: str, name: str) -> bool:
    part = next((folder for folder in MAY_USE if source.startswith(folder)), None)
    if part is None:
        return True
    header = resolve(ROOT / source, name)
    if header is None:
        return not (part in PORTABLE and PLATFORM_HEADER.match(name))
    return header.startswith(MAY_USE[part]) and not (
        part == "runtime/" and header.startswith(FRONT_ENDS))


def main() -> int:
    problems = [
        f"{source}: may not include {name}"
        for source in sys.argv[1:]
        for name in INCLUDE.findall((ROOT / source).read_text(encoding="utf-8"))
        if not is_allowed(source, name)
    ]
    for problem in problems:
        print(problem)
    return bool(problems)


if __name__ == "__main__":
    sys.exit(main())
