"""Runs the title `churn`, and checks that Agate's memory, mappings and handles stay level."""
import argparse
import re
import subprocess
import sys
import tempfile
from pathlib import Path

FRAMES_A_LINE = 60  # Of --stats.
PARTS = 5
ALLOWED_GROWTH = 1.1


def look(process: int) -> dict[str, int]:
    folder = Path(f"/proc/{process}")
    status = dict(re.findall(r"(\w+):\s+(\d+)", (folder / "status").read_text()))
    return {"Resident MiB": int(status["VmRSS"]) // 1024,
            "Mappings": len((folder / "maps").read_text().splitlines()),
            "File handles": len(list((folder / "fd").iterdir())),
            "Threads": int(status["Threads"])}


def watch(command: list[str], frames: int) -> list[dict[str, int]]:
    """The most that was seen in each part of the run."""
    peaks: list[dict[str, int]] = [{} for _ in range(PARTS)]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as run:
        assert run.stderr
        frame = 0
        for line in run.stderr:
            if "parsing" not in line:
                print(line, end="", file=sys.stderr)
            elif (frame := frame + FRAMES_A_LINE) < frames:
                peak = peaks[frame * PARTS // frames]
                peak |= {name: max(now, peak.get(name, 0)) for name, now in look(run.pid).items()}
            elif frame < frames + FRAMES_A_LINE:
                run.terminate()
    if run.returncode or frame < frames:
        sys.exit(f"the title ended after {frame} frames, with status {run.returncode}")
    return peaks


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="the build folder")
    parser.add_argument("--frames", type=int, default=100000)
    parser.add_argument("--quick", action="store_true",
                        help="too short for caches to fill: check only handles and threads")
    options, for_agate = parser.parse_known_args()
    with tempfile.TemporaryDirectory() as cache:
        peaks = watch([f"{options.build}/bin/agate", "run", f"{options.build}/titles/churn",
                       "--headless", "--unpaced", "--stats", "--cache", cache, *for_agate],
                      options.frames)
    print("| Most seen, by fifth of the run | 1 | 2 | 3 | 4 | 5 |\n|---|--:|--:|--:|--:|--:|")
    for name in peaks[0]:
        print(f"| {name} |", *(f"{peak[name]} |" for peak in peaks))
    grown = [name for name in (("File handles", "Threads") if options.quick else peaks[0])
             if peaks[-1][name] > peaks[1][name] * ALLOWED_GROWTH + 2]
    if grown:
        print("still growing:", ", ".join(grown))
    return bool(grown)


if __name__ == "__main__":
    sys.exit(main())
