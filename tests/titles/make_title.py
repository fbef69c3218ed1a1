"""Turns lld's output into a PS5 executable or module.

lld has already placed the code and made its relocations. This names every symbol by NID, adds the
console's dynamic tags in a segment of their own, and wraps the result in an unencrypted SELF.
"""

import argparse
import base64
import hashlib
import re
import struct
from dataclasses import astuple, dataclass
from pathlib import Path

PAGE = 0x4000
NID_SALT = bytes.fromhex("518D64A635DED8C1E6B039B1C3E55230")
ID_DIGITS = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+-"

ET_TITLE, ET_MODULE = 0xFE10, 0xFE18
PT_LOAD, PT_DYNAMIC, PT_TLS, PT_PROCESS_PARAMETERS = 1, 2, 7, 0x61000001
DT_NEEDED, DT_PLTRELSZ, DT_STRTAB, DT_SYMTAB, DT_RELA, DT_RELASZ = 1, 2, 5, 6, 7, 8
DT_STRSZ, DT_SYMENT, DT_JMPREL, DT_INIT_ARRAY, DT_INIT_ARRAYSZ = 10, 11, 23, 25, 27
DT_SYMBOL_TABLE_SIZE, DT_OWN_MODULE, DT_NEEDED_MODULE = 0x6100003F, 0x61000043, 0x61000045
DT_EXPORTED_LIBRARY, DT_IMPORTED_LIBRARY = 0x61000047, 0x61000049
STT_NOTYPE, STT_OBJECT, STT_FUNC = 0, 1, 2
DATA_IMPORT = re.compile("^_Std|^__std|_guard$|_data$")  # lld gives an import no type.

HEADER = struct.Struct("<16sHHIQQQIHHHHHH")
SEGMENT = struct.Struct("<IIQQQQQQ")
SECTION = struct.Struct("<IIQQQQIIQQ")
SYMBOL = struct.Struct("<IBBHQQ")

# The first prefix that a name starts with decides its library.
SYSTEM_LIBRARIES = [
    *((f"sce{name}", f"libSce{name}") for name in (
        "AgcDriver", "Agc", "Net", "Pad", "Sysmodule", "SystemService", "UserService", "VideoOut")),
    *((prefix, "libkernel") for prefix in ("sce", "pthread_", "__stack_chk", "__tls_", "__error")),
    ("", "libc"),
]


@dataclass
class Segment:
    kind: int
    flags: int
    offset: int
    address: int
    physical_address: int
    file_size: int
    memory_size: int
    alignment: int


class LinkedFile:
    def __init__(self, path: Path) -> None:
        self.data = path.read_bytes()
        header = HEADER.unpack_from(self.data)
        self.entry: int = header[4]
        self.segments = [Segment(*SEGMENT.unpack_from(self.data, header[5] + i * SEGMENT.size))
                         for i in range(header[10])]
        sections = [SECTION.unpack_from(self.data, header[6] + i * SECTION.size)
                    for i in range(header[12])]
        self.sections = {self.text(sections[header[13]][4] + section[0]): section
                         for section in sections}

    def text(self, offset: int) -> str:
        return self.data[offset:self.data.index(0, offset)].decode()

    def contents(self, name: str) -> bytes:
        offset, size = self.sections[name][4:6] if name in self.sections else (0, 0)
        return self.data[offset:offset + size]


def nid(name: str) -> str:
    digest = hashlib.sha1(name.encode() + NID_SALT).digest()
    return base64.b64encode(digest[7::-1], b"+-").decode().rstrip("=")


def align(value: int, alignment: int) -> int:
    return -(-value // alignment) * alignment


class Tables:
    """The dynamic tables, as one block of bytes at `address`."""

    def __init__(self, address: int, own_name: str, bundled: list[str]) -> None:
        self.address = address
        self.own_name = own_name
        self.prefixes = [(f"{name}_", f"lib{name}") for name in bundled] + SYSTEM_LIBRARIES
        self.data = bytearray()
        self.strings = bytearray(1)
        self.tags: list[tuple[int, int]] = []
        self.libraries: list[str] = []

    def string(self, text: str) -> int:
        self.strings += text.encode() + b"\0"
        return len(self.strings) - len(text) - 1

    def suffix(self, library: str) -> str:
        """Each library is a module of its own. Library ids start at 0, and module ids at 1."""
        is_own = library == self.own_name
        if library not in self.libraries:
            number, name = len(self.libraries), self.string(library) | 1 << 32
            self.libraries.append(library)
            if is_own:
                self.tags += [(DT_OWN_MODULE, name), (DT_EXPORTED_LIBRARY, number << 48 | name)]
            else:
                self.tags += [(DT_NEEDED, self.string(f"{library}.prx")),
                              (DT_NEEDED_MODULE, number + 1 << 48 | name),
                              (DT_IMPORTED_LIBRARY, number << 48 | name)]
        number = self.libraries.index(library)
        return f"#{ID_DIGITS[number]}#{ID_DIGITS[0 if is_own else number + 1]}"

    def rename_symbols(self, linked: LinkedFile) -> bytes:
        table = bytes(SYMBOL.size)
        for offset, info, other, section, value, size in SYMBOL.iter_unpack(
                linked.contents(".dynsym")[SYMBOL.size:]):
            name = linked.text(linked.sections[".dynstr"][4] + offset)
            library = self.own_name if section else next(
                library for prefix, library in self.prefixes if name.startswith(prefix))
            if info & 15 == STT_NOTYPE:
                info |= STT_OBJECT if DATA_IMPORT.search(name) else STT_FUNC
            renamed = self.string(nid(name) + self.suffix(library))
            table += SYMBOL.pack(renamed, info, other, section, value, size)
        return table

    def add(self, table: bytes, address_tag: int, size_tag: int) -> None:
        self.tags += [(address_tag, self.address + len(self.data)), (size_tag, len(table))]
        self.data += table.ljust(align(len(table), 8), b"\0")

    def fill(self, linked: LinkedFile) -> Segment:
        """Returns the dynamic segment."""
        self.add(self.rename_symbols(linked), DT_SYMTAB, DT_SYMBOL_TABLE_SIZE)
        self.add(linked.contents(".rela.dyn"), DT_RELA, DT_RELASZ)
        self.add(linked.contents(".rela.plt"), DT_JMPREL, DT_PLTRELSZ)
        self.add(bytes(self.strings), DT_STRTAB, DT_STRSZ)
        if constructors := linked.sections.get(".init_array"):
            self.tags += [(DT_INIT_ARRAY, constructors[3]), (DT_INIT_ARRAYSZ, constructors[5])]
        start = len(self.data)
        for tag in [*self.tags, (DT_SYMENT, SYMBOL.size), (0, 0)]:
            self.data += struct.pack("<QQ", *tag)
        size = len(self.data) - start
        return Segment(PT_DYNAMIC, 6, 0, self.address + start, 0, size, size, 8)


def make_elf(linked: LinkedFile, name: str, bundled: list[str]) -> tuple[bytes, list[bytes]]:
    """Returns the headers and the data of each loaded segment, as they follow one another."""
    segments = [segment for segment in linked.segments if segment.kind == PT_LOAD]
    blocks = [linked.data[segment.offset:segment.offset + segment.file_size]
              for segment in segments]
    # As the console's linkers do, put the tables in a segment with no permissions, right after the
    # data, and make code executable only.
    tables = Tables(align(segments[-1].address + segments[-1].memory_size, 16), name, bundled)
    dynamic = tables.fill(linked)
    size = len(tables.data)
    segments.append(Segment(PT_LOAD, 0, 0, tables.address, 0, size, size, PAGE))
    blocks.append(bytes(tables.data))
    offset = PAGE
    for segment in segments:
        segment.flags = 1 if segment.flags & 1 else segment.flags
        segment.offset, offset = offset, offset + segment.file_size
    segments += [dynamic, *(segment for segment in linked.segments if segment.kind == PT_TLS)]
    if parameters := linked.sections.get(".sce_process_param"):
        segments.append(Segment(PT_PROCESS_PARAMETERS, 4, 0, parameters[3], 0, 0x60, 0x60, 8))
    header = HEADER.pack(b"\x7fELF\x02\x01\x01\x09\x02", ET_TITLE if parameters else ET_MODULE, 62,
                         1, linked.entry, HEADER.size, 0, 0, HEADER.size, SEGMENT.size,
                         len(segments), 0, 0, 0)
    return header + b"".join(SEGMENT.pack(*astuple(segment)) for segment in segments), blocks


def make_self(headers: bytes, blocks: list[bytes]) -> bytes:
    holds_segment = 1 << 11
    header_size = align(32 + 32 * len(blocks) + len(headers), 16)
    entries, body = b"", b""
    for index, block in enumerate(blocks):
        entries += struct.pack("<QQQQ", index << 20 | holds_segment, header_size + len(body),
                               len(block), len(block))
        body += block.ljust(align(len(block), 16), b"\0")
    start = struct.pack("<I8sHHQHHI", 0x1D3D154F, bytes.fromhex("0001011201010000"), header_size, 0,
                        header_size + len(body), len(blocks), 0x22, 0)
    return (start + entries + headers).ljust(header_size, b"\0") + body


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("linked", type=Path)
    parser.add_argument("output", type=Path)
    parser.add_argument("--bundled", nargs="*", default=[], metavar="NAME",
                        help="import the symbols that start with NAME_ from the module libNAME")
    parser.add_argument("--bare", action="store_true", help="write an ELF with no SELF around it")
    arguments = parser.parse_args()
    headers, blocks = make_elf(LinkedFile(arguments.linked), arguments.output.stem,
                               arguments.bundled)
    arguments.output.parent.mkdir(parents=True, exist_ok=True)
    arguments.output.write_bytes(headers.ljust(PAGE, b"\0") + b"".join(blocks) if arguments.bare
                                 else make_self(headers, blocks))


if __name__ == "__main__":
    main()
