"""Writes the fuzz targets' small seeds. Usage: make_seeds.py FOLDER"""

import json
import struct
import sys
from pathlib import Path

BASE = 1 << 20  # Where pm4.c maps its input.
PAGE = 0x1000
DATA = BASE + PAGE
CODE = BASE + 0x200
STORE_THREAD_ID = [0x34020082, 0xDC708000, 0x00000001, 0xBF810000]


def packet(opcode: int, *body: int) -> list[int]:
    return [0xC0000000 | (len(body) - 1) << 16 | opcode << 8, *body]


def with_code(*packets: list[int]) -> bytes:
    """The packets, then a NOP whose body holds a shader at CODE."""
    words = [word for one in packets for word in one]
    words += packet(0x10, *[0] * ((CODE - BASE) // 4 - len(words) - 1), *STORE_THREAD_ID)
    return struct.pack(f"<{len(words)}I", *words)


COMPUTE_STATE = (packet(0x76, 0x20C, CODE >> 8, 0) + packet(0x76, 0x212, 0, 2 << 1)
                 + packet(0x76, 0x207, 8, 1, 1) + packet(0x76, 0x240, DATA, 0))


def agc_header(kind: int, register: int) -> bytes:
    """A header with an address register pair, specials, and one input and output, in 256 bytes."""
    header = struct.pack("<II7Q5I3H3B", 0x34333231, 0, 0, 0, 0, 0x60 - 0x20, 0x80 - 0x28,
                         0xC0 - 0x30, 0xC0 - 0x38, 0, 0, 0, 0, 1, 0, 1, 0, kind, 0, 2)
    return (header.ljust(0x60, b"\0") + struct.pack("<4I", register, 0, register + 1, 0)).ljust(
        256, b"\0")


SEEDS = {
    "agc_header/linked": agc_header(2, 0xC8) + agc_header(1, 0x08),
    "agc_header/halves": agc_header(4, 0xC8) + agc_header(6, 0x88),
    "cache/damage": struct.pack("<6H", 9000, 0, 300, 0x41, 700, 1),
    "pm4/dispatch": with_code(COMPUTE_STATE, packet(0x15, 1, 1, 1, 5)),
    "pm4/indirect": with_code(COMPUTE_STATE, packet(0x37, 5 << 8, DATA, 0, 1, 1, 1),
                              packet(0x11, 1, DATA, 0), packet(0x16, 0, 5)),
    "pm4/fence": with_code(packet(0x49, 0x528, 1 << 29, DATA, 0, 7, 0, 0),
                           packet(0x3C, 0x13, DATA, 0, 7, 0xFFFFFFFF, 4)),
    "pm4/copy": with_code(packet(0x50, 0x60300000, CODE, 0, DATA, 0, 16),
                          packet(0x40, 0x501, DATA, 0, DATA + 64, 0)),
    "pm4/call": with_code(packet(0x37, 5 << 8, DATA, 0, 0xFFFF1000), packet(0x3F, DATA, 0, 1),
                          packet(0x22, DATA, 0, 0, 0), packet(0x9F, DATA, 0, 0, 1)),
    "pm4/draw": with_code(packet(0x12, 0), packet(0x76, 0xC8, CODE >> 8, 0),
                          packet(0x69, 0x2D5, 0x12010), packet(0x79, 0x242, 4),
                          packet(0x2F, 1), packet(0x2D, 3, 2)),
    "case_file/every_key": json.dumps({"code": "a.hsaco", "runs": [{
        "name": "a", "kernel": "b", "groups": [1, 2, 3], "group_size": [4, 5, 6],
        "args": [{"value": "01"}, {"local": 4}, {
            "buffer": 8, "data": "00", "expect": "0000803f", "mask": "ff",
            "compare": {"type": "f32", "ulp": 1}}]}]}).encode(),
}


def number(value: int) -> bytes:
    return bytes([value]) if value < 0x80 else bytes([value & 0x7F | 0x80]) + number(value >> 7)


def record(kind: int, *fields: int) -> bytes:
    return bytes([kind, len(fields)]) + b"".join(map(number, fields)) + number(0)


# A memory, a queue, a mapping, a write, one buffer of packets, its run, a result and a frame.
RECORDS = (record(1, 0x10000) + record(4) + record(2, BASE, 0x10000, 0, 0, 1, 1)
           + record(6, 0, 0, PAGE, 1) + record(7, BASE, len(SEEDS["pm4/copy"]) // 4)
           + record(8, 0, 1) + record(9, 0, PAGE, 16, 1, DATA) + record(10, BASE, 8, 8, 64))
SEEDS["capture/copy"] = SEEDS["pm4/copy"].ljust(PAGE, b"\0") + RECORDS
SEEDS["capture/dispatch"] = SEEDS["pm4/dispatch"].ljust(PAGE, b"\0") + RECORDS

for name, seed in SEEDS.items():
    path = Path(sys.argv[1], name)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(seed)
