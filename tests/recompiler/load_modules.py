"""Writes the stress shape `loads 512` twice: recompiled, and as GLSL with raw pointers."""
import argparse
import re
import subprocess
import sys
from pathlib import Path

from stress_shapes import GENERATOR, assemble

LOADS = 512
SITE = re.compile(r"v_and_b32 \w+, 0xfff0, (v\d+).*?v_add3_u32 (v\d+).*?v_add3_u32 (v\d+)", re.S)
START = """#version 460
#extension GL_EXT_buffer_reference : require
layout(local_size_x = 64) in;
layout(buffer_reference, buffer_reference_align = 16) buffer Quads { uvec4 at[]; };
layout(buffer_reference) buffer Words { uint at[]; };
layout(set = 1, binding = 0) uniform Block { Quads source; Words result; };
void main() {
uvec4 got;
"""


def as_glsl(listing: str) -> str:
    sites = SITE.findall(listing)
    assert len(sites) == LOADS
    names = sorted({name for site in sites for name in site})
    lines = [f"uint {name} = source.at[{i}].x + gl_GlobalInvocationID.x;"
             for i, name in enumerate(names)]
    lines += [f"got = source.at[({index} & 0xfff0) >> 4]; {first} += got.x + got.y; "
              f"{second} += got.z + got.w;" for index, first, second in sites]
    lines.append(f"result.at[gl_GlobalInvocationID.x] = {' ^ '.join(names)};")
    return START + "\n".join(lines) + "\n}\n"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="the build folder")
    parser.add_argument("folder", type=Path, help="gets loads-agate.spv and loads-glsl.spv")
    options = parser.parse_args()
    if not GENERATOR.exists():
        sys.exit(f"there is no {GENERATOR}")
    subprocess.run([options.build / "bin/agate", "recompile",
                    assemble(options.folder, "loads", LOADS), "--wave", "32", "--subgroup", "32",
                    "-o", options.folder / "loads-agate.spv"], check=True)
    listing = subprocess.run([sys.executable, GENERATOR, "loads", str(LOADS), "--seed", "1"],
                             capture_output=True, text=True, check=True).stdout
    subprocess.run(["glslangValidator", "--quiet", "--target-env", "vulkan1.2", "--stdin", "-S",
                    "comp", "-o", options.folder / "loads-glsl.spv"],
                   input=as_glsl(listing), text=True, check=True)


if __name__ == "__main__":
    main()
