"""Checks that Agate's disassembly is llvm-mc's, text and length.

With --table, every opcode number of every encoding is tried with random fields. What llvm-mc both
disassembles and assembles again is compared, and the mnemonics found must be those of the table.
With --shaders, a folder of real shaders is compared.
"""
import argparse
import csv
import random
import re
import struct
import subprocess
import sys
from collections.abc import Callable, Iterator
from pathlib import Path

Words = tuple[int, ...]
Listing = dict[Words, str]
Field = tuple[int, Callable[[], int]]

rng = random.Random(1013)


def bits(width: int) -> Callable[[], int]:
    return lambda: rng.getrandbits(rng.choice((width, width, (width + 1) // 2)))


def rare(width: int) -> Callable[[], int]:
    return lambda: rng.getrandbits(width) if rng.random() < 0.3 else 0


def below(limit: int) -> Callable[[], int]:
    return lambda: rng.randrange(limit)


def sgpr() -> int:
    return rng.choice((rng.randrange(0, 88, 4), rng.randrange(0, 88, 4), rng.randrange(128), 125))


def scalar() -> int:
    return rng.choice((sgpr(), sgpr(), rng.randrange(128, 209), rng.randrange(235, 256), 255))


def vgpr() -> int:
    return 256 + rng.randrange(256)


def source() -> int:
    return rng.choice((scalar(), vgpr()))


# Reserved selectors crash llvm-mc.
SDWA: list[Field] = [(32, bits(8)), (40, below(7)), (43, below(3)), (45, rare(1)), (46, rare(2)),
                     (48, below(7)), (51, rare(1)), (52, rare(2)), (55, rare(1)), (56, below(7)),
                     (59, rare(1)), (60, rare(2)), (63, rare(1))]
DPP16: list[Field] = [(32, bits(8)), (40, below(0x170)), (50, bits(2)),
                      (52, rare(4)), (56, bits(8))]
VOP3: list[Field] = [(0, sgpr), (8, rare(3)), (11, rare(4)), (15, rare(1)), (32, source),
                     (41, source), (50, source), (59, rare(2)), (61, rare(3)), (64, bits(32))]
BUFFER: list[Field] = [(0, bits(12)), (12, bits(4)), (32, bits(16)), (48, bits(5)), (54, bits(1)),
                       (55, rare(1)), (56, scalar)]
IMAGE: list[Field] = [(1, rare(2)), (3, bits(3)), (7, rare(1)), (8, bits(4)), (12, bits(2)),
                      (15, rare(3)), (25, rare(1)), (32, bits(16)), (48, bits(4)), (53, bits(4)),
                      (62, rare(1)), (63, rare(1)), (64, bits(96))]
RAY: list[Field] = [(1, bits(2)), (32, bits(16)), (48, bits(4)), (62, bits(1)), (64, bits(96))]
FLAT: list[Field] = [(0, bits(11)), (12, rare(2)), (16, bits(2)), (32, bits(16)), (56, bits(8))]


def encodings() -> Iterator[tuple[int, int, int, list[Field]]]:
    """Fixed bits, the opcode's position, how many opcodes, and the other fields."""
    literal: Field = (32, bits(32))
    yield 0x80000000, 23, 0x60, [(0, scalar), (8, scalar), (16, sgpr), literal]
    yield 0xb0000000, 23, 29, [(0, bits(16)), (16, sgpr), literal]
    yield 0xbe800000, 8, 256, [(0, scalar), (16, sgpr), literal]
    yield 0xbf000000, 16, 128, [(0, scalar), (8, scalar), literal]
    yield 0xbf800000, 16, 128, [(0, bits(16))]
    yield 0xf4000000, 18, 256, [(0, lambda: sgpr() // 2), (6, sgpr), (14, rare(1)), (16, rare(1)),
                                (32, bits(21)), (57, sgpr)]
    for fixed, shift, count, fields in ((0, 25, 62, [(9, bits(16))]),
                                        (0x7e000000, 9, 256, [(17, bits(8))]),
                                        (0x7c000000, 17, 256, [(9, bits(8))])):
        yield fixed, shift, count, fields + [(0, source), literal]
        yield fixed | 249, shift, count, fields + SDWA
        yield fixed | 250, shift, count, fields + DPP16
        yield fixed | 233, shift, count, fields + [literal]
        yield fixed | 234, shift, count, fields + [literal]
    yield 0xd4000000, 16, 1024, VOP3
    yield 0xd4000000, 16, 1024, [(0, sgpr), (32, vgpr), (41, scalar)]
    yield 0xd4000000, 16, 1024, [(0, sgpr), (32, scalar), (41, vgpr), (50, vgpr), (64, bits(32))]
    yield 0xd7770000, 16, 1, [(11, bits(2)), (32, vgpr), (41, scalar), (50, scalar)]
    yield 0xcc000000, 16, 128, VOP3
    yield 0xc8000000, 16, 4, [(0, bits(8)), (8, bits(8)), (18, bits(8))]
    yield 0xd8000000, 18, 256, [(0, bits(16)), (17, bits(1)), (32, bits(32))]
    yield 0xd8020000, 18, 256, [(0, bits(16)), (32, bits(8))]
    yield 0xdc000000 | 125 << 48, 18, 128, FLAT
    for segment in (1, 2):
        yield 0xdc000000 | segment << 14, 18, 128, FLAT + [(11, bits(1)), (48, sgpr)]
    yield 0xe0000000, 18, 256, BUFFER + [(16, rare(1))]
    for high in (0, 1):
        yield 0xe8000000 | high << 53, 16, 8, BUFFER + [(19, bits(7))]
        yield 0xf0000000 | high, 18, 128, IMAGE
    for dmask in (1, 3):
        yield 0xf0000000 | dmask << 8, 18, 32, [(3, bits(3)), (13, bits(1)), (32, bits(16))]
    yield 0xf1989f01, 18, 2, RAY
    yield 0xf8000000, 4, 64, [(0, bits(4)), (10, bits(3)), (32, bits(32))]


def candidates(tries: int) -> Iterator[bytes]:
    """Fields are often left zero, because LLVM refuses junk in those that an opcode lacks."""
    for fixed, shift, count, fields in encodings():
        for opcode in range(count):
            for attempt in range(tries):
                value = fixed | opcode << shift
                for position, make in fields:
                    if rng.random() < attempt / (tries - 1) * 1.3:
                        value |= make() << position
                yield value.to_bytes(20, "little")


def run_llvm(llvm_mc: str, wave: int, text: str, *options: str) -> Listing:
    command = [llvm_mc, "-triple=amdgcn", "-mcpu=gfx1013", f"-mattr=+wavefrontsize{wave}",
               "-show-encoding", *options]
    done = subprocess.run(command, input=text, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL,
                          text=True, check=False)
    if done.returncode < 0:
        sys.exit(f"llvm-mc died of signal {-done.returncode}")
    listing: Listing = {}
    for line, encoding in re.findall(r"^\s*(\S.*?)\s*; encoding: \[(.*)\]$", done.stdout, re.M):
        data = bytes.fromhex(encoding.replace("0x", "").replace(",", ""))
        listing[struct.unpack(f"<{len(data) // 4}I", data)] = " ".join(line.split())
    return listing


def disassemble(llvm_mc: str, wave: int, blocks: list[bytes]) -> Listing:
    text = "".join("[0x" + block.hex(" ").replace(" ", " 0x") + "]\n" for block in blocks)
    return run_llvm(llvm_mc, wave, text, "-disassemble")


def count_differences(agate: str, wave: int, listing: Listing) -> int:
    lines = "".join(" ".join(f"{word:x}" for word in words) + "\n" for words in listing)
    ours = subprocess.run([agate, str(wave)], input=lines, capture_output=True, text=True,
                          check=True).stdout.splitlines()
    differences = 0
    for (words, text), line in zip(listing.items(), ours, strict=True):
        if line != f"{len(words)} {text}":
            differences += 1
            print(f"{' '.join(f'{word:08x}' for word in words)}\n  llvm  {len(words)} {text}"
                  f"\n  agate {line}")
    print(f"wave{wave}: {len(listing)} distinct instructions, {differences} differ")
    return differences


def check_every_form(llvm_mc: str, agate: str, table: Path, tries: int) -> int:
    failures = 0
    seen: set[str] = set()
    for wave in (32, 64):
        texts = disassemble(llvm_mc, wave, list(candidates(tries))).values()
        # Assembling drops the operands that LLVM prints but the hardware does not accept.
        listing = run_llvm(llvm_mc, wave, "\n".join(texts))
        # Only the disassembler gives s_version's operand its name.
        listing |= disassemble(llvm_mc, wave, [struct.pack("<I", *words) for words, text
                                               in listing.items() if "s_version" in text])
        failures += count_differences(agate, wave, listing)
        seen |= {re.sub("_(e32|e64|sdwa|dpp)$", "", text.split()[0]) for text in listing.values()}
    ours = set(re.findall(r'^ISA_OP\(\w+, "(\w+)"', table.read_text(), re.M))
    print(f"{len(seen)} mnemonics; only in LLVM: {sorted(seen - ours)}; "
          f"never compared: {sorted(ours - seen)}")
    return failures + len(seen ^ ours)


def check_shaders(llvm_mc: str, agate: str, folder: Path) -> int:
    with (folder / "manifest.tsv").open() as manifest:
        rows = list(csv.DictReader(manifest, delimiter="\t"))
    failures = 0
    for wave in (32, 64):
        code = [(folder / row["file"]).read_bytes() for row in rows if int(row["wave"]) == wave]
        listing = disassemble(llvm_mc, wave, code)
        failures += count_differences(agate, wave, listing) + (not listing)
    return failures


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("llvm_mc")
    parser.add_argument("agate", help="the disassemble_stream program")
    parser.add_argument("--tries", type=int, default=24, help="for each opcode and form")
    what = parser.add_mutually_exclusive_group(required=True)
    what.add_argument("--table", type=Path)
    what.add_argument("--shaders", type=Path)
    options = parser.parse_args()
    if options.table:
        return bool(check_every_form(options.llvm_mc, options.agate, options.table, options.tries))
    if not options.shaders.is_dir():
        print(f"skipped: there is no {options.shaders}")
        return 77
    return bool(check_shaders(options.llvm_mc, options.agate, options.shaders))


if __name__ == "__main__":
    sys.exit(main())
