"""What recompiling costs, in instructions counted by callgrind and in peak memory."""
import argparse
import re
import statistics
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

from stress_shapes import GENERATOR, SIZES, assemble


@dataclass
class Cost:
    instructions: int
    kibibytes: int
    words: int


def count_instructions(folder: Path, command: list[str | Path], *options: str) -> list[int]:
    """One count for each dump that callgrind makes."""
    profile = folder / "callgrind.out"
    profile.unlink(missing_ok=True)
    subprocess.run(["valgrind", "-q", "--tool=callgrind", f"--callgrind-out-file={profile}",
                    *options, *command], stdout=subprocess.DEVNULL, check=True)
    with profile.open() as lines:
        return [int(line.split()[1]) for line in lines if re.match(r"totals: \d", line)]


def measure(build: Path, folder: Path, shape: str, size: int) -> Cost:
    module = folder / "out.spv"
    command: list[str | Path] = [build / "bin/agate", "recompile", assemble(folder, shape, size),
                                 "--wave", "32", "--subgroup", "32", "-o", module]
    peak = subprocess.run(["time", "--format=%M", *command], capture_output=True, check=True).stderr
    return Cost(count_instructions(folder, command)[0], int(peak), module.stat().st_size // 4)


def report_shapes(build: Path, folder: Path, shapes: list[str]) -> None:
    floor = measure(build, folder, "alu", 1)
    print("| Shape | N | Instructions | SPIR-V words | Instructions, 10 N / N | Peak MiB at 10 N |")
    print("|---|--:|--:|--:|--:|--:|")
    for shape in shapes:
        small, large = (measure(build, folder, shape, size) for size in SIZES[shape])
        work = small.instructions - floor.instructions
        growth = (large.instructions - floor.instructions) / work
        print(f"| `{shape}` | {SIZES[shape][0]:,} | {work / 1e6:.1f} M | {small.words:,} "
              f"| {growth:.1f} | {large.kibibytes / 1024:.0f} |", flush=True)


def report_corpus(build: Path, folder: Path, every: int) -> None:
    command: list[str | Path] = [build / "tests/bin/recompile_corpus", "--no-validate", "--part",
                                 f"1/{every}", GENERATOR.parents[1] / "shaders/manifest.tsv"]
    counts = count_instructions(folder, command, "--toggle-collect=agate_recompile",
                                "--dump-after=agate_recompile", "--combine-dumps=yes")
    counts = sorted(count for count in counts if count)
    print(f"\n{len(counts):,} real shaders: median {statistics.median(counts) / 1e6:.2f} M "
          f"instructions, 90th percentile {counts[len(counts) * 9 // 10] / 1e6:.2f} M, "
          f"most {counts[-1] / 1e6:.1f} M")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="the build folder")
    parser.add_argument("--shape", action="append", choices=SIZES, help="default: all")
    parser.add_argument("--every", type=int, default=1, help="measure one real shader in so many")
    options = parser.parse_args()
    if not GENERATOR.exists():
        print(f"skipped: there is no {GENERATOR}")
        return 77
    with tempfile.TemporaryDirectory() as name:
        report_shapes(options.build, Path(name), options.shape or list(SIZES))
        report_corpus(options.build, Path(name), options.every)
    return 0


if __name__ == "__main__":
    sys.exit(main())
