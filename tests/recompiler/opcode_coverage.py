"""Lists the opcodes that no test with a known answer executes.

An opcode counts if a differential program that passed ran it, or if it is in a shader that a test
assembles. Those that docs/instructions.md says compute nothing are counted apart.
"""
import argparse
import re
import subprocess
import sys
import textwrap
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]


def all_opcodes() -> list[str]:
    return re.findall(r'^ISA_OP\(\w+, "(\w+)"', (ROOT / "recompiler/isa/opcodes.def").read_text(),
                      re.MULTILINE)


def output_of(*command: str | Path) -> str:
    return subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout


def differential_opcodes(build: Path) -> set[str]:
    text = "".join(output_of(build / "tests/bin" / program, "--executed")
                   for program in ("each_opcode", "random_programs"))
    return set(re.findall(r"^executed (\w+)$", text, re.MULTILINE))


def assembled_opcodes(build: Path) -> set[str]:
    found = set()
    for source in ROOT.glob("tests/*/*.s"):
        code = build / source.relative_to(ROOT).with_suffix(".bin")
        if code.exists():
            # Some hold data among their code, which is listed all the same, with status 3.
            text = subprocess.run([build / "bin/agate", "disasm", code], capture_output=True,
                                  text=True, check=False).stdout
            found |= {re.sub(r"_(e32|e64|sdwa|dpp)$", "", word)
                      for word in re.findall(r"\w+", text)}
    return found


def opcodes_without_result() -> set[str]:
    text = (ROOT / "docs/instructions.md").read_text()
    tables = text[text.index("## Refused"):text.index("## Approximations")]
    return set(re.findall(r"`(\w+)`", tables))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="the build folder")
    build = parser.parse_args().build
    left = all_opcodes()
    print(f"{len(left):5} opcodes")
    for title, names in (("are refused, or compute nothing", opcodes_without_result()),
                         ("agree with the reference interpreter", differential_opcodes(build)),
                         ("more are in the shaders of other tests", assembled_opcodes(build))):
        print(f"{sum(name in names for name in left):5} {title}")
        left = [name for name in left if name not in names]
    print(f"{len(left):5} are executed by no test")
    print(textwrap.indent(textwrap.fill(" ".join(left), 94), " " * 6))
    return 1 if left else 0


if __name__ == "__main__":
    sys.exit(main())
