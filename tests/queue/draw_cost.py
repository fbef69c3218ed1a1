"""What a draw that changes its user data and one texture costs, counted by callgrind.

Agate's own code in a queue's turn counts, with all that it calls outside the Vulkan driver.
"""
import argparse
import re
import subprocess
import tempfile
from collections import Counter
from pathlib import Path

ALLOCATORS = re.compile(r"(m|c|re|aligned_)alloc|posix_memalign|mmap")
ALLOCATIONS = "allocations"


def profile(program: Path, scene: str, draws: int, frames: int) -> Counter[str]:
    """Instructions by function, and the calls to allocators."""
    costs: Counter[str] = Counter()
    with tempfile.NamedTemporaryFile("r") as output:
        subprocess.run(["valgrind", "-q", "--tool=callgrind", "--toggle-collect=take_turn*",
                        "--compress-strings=no", f"--callgrind-out-file={output.name}",
                        program, scene, str(draws), str(frames)], check=True)
        context: dict[str, str] = {}
        for line in output:
            key, equals, value = line.rstrip().partition("=")
            if equals:
                context[key] = value
            elif line[0] in "0123456789+-*":
                calls, library = context.pop("calls", ""), context.pop("cob", "")
                fields = line.split()
                if Path(context["ob"]).name != program.name or len(fields) < 2:
                    continue
                if not calls:
                    costs[context["fn"]] += int(fields[1])
                elif re.search(r"/lib(c|m|xxhash)\.so", library):
                    costs[context["cfn"]] += int(fields[1])
                    if ALLOCATORS.fullmatch(context["cfn"]):
                        costs[ALLOCATIONS] += int(calls.split()[0])
    return costs


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="the build folder")
    parser.add_argument("--draws", type=int, default=10000, help="in a frame")
    parser.add_argument("--scene", choices=("small", "full"), default="small",
                        help="full adds indices, depth, a sampler, a table and large resources")
    options = parser.parse_args()
    # The first three frames compile, and grow the pools.
    program = options.build / "tests/bin/many_draws"
    warm, longer = (profile(program, options.scene, options.draws, frames) for frames in (3, 4))
    frame = longer - warm
    allocations = frame.pop(ALLOCATIONS, 0)
    for function, cost in frame.most_common(20):
        print(f"{cost / options.draws:7.0f} {function}")
    print(f"{frame.total() / options.draws:.0f} instructions a draw, "
          f"and {allocations} allocations in a frame of {options.draws}")


if __name__ == "__main__":
    main()
