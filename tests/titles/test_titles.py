"""Runs the sample titles through the agate program.

Usage: test_titles.py BUILD_FOLDER [CLASS]
"""

import base64
import hashlib
import json
import os
import re
import shutil
import signal
import struct
import subprocess
import sys
import tempfile
import time
import unittest
import zlib
from pathlib import Path
from typing import Any

BUILD = Path(sys.argv[1]).resolve()
AGATE, TITLES = BUILD / "bin/agate", BUILD / "titles"
SAMPLE = TITLES / "sample"
IMPORTS = Path(__file__).resolve().parents[3] / "shared/reference/imports.tsv"
MEMORY_MODES = ("import", "mirror")
CALL_JOBS = ("memory", "events", "files", "libc", "time", "services", "video", "packets", "headers",
             "submits", "posix_threads")
SKIPPED = 77


def nid(name: str) -> str:
    digest = hashlib.sha1(name.encode() + bytes.fromhex("518D64A635DED8C1E6B039B1C3E55230"))
    return base64.b64encode(digest.digest()[7::-1], b"+-").decode()[:11]


def png_rows(path: Path) -> list[bytes]:
    """Of a small RGBA picture."""
    data, packed, offset = path.read_bytes(), b"", 8
    while offset < len(data):
        size, kind = struct.unpack_from(">I4s", data, offset)
        packed += data[offset + 8:offset + 8 + size] if kind == b"IDAT" else b""
        offset += size + 12
    raw, stride = zlib.decompress(packed), 4 * struct.unpack_from(">I", data, 16)[0]
    rows = [bytes(stride + 4)]
    for start in range(0, len(raw), stride + 1):
        row = bytearray(4) + raw[start + 1:start + 1 + stride]
        for i in range(4, stride + 4):
            left, up, corner = row[i - 4], rows[-1][i], rows[-1][i - 4]
            paeth = min(left, up, corner, key=lambda near: abs(left + up - corner - near))
            row[i] = (row[i] + (0, left, up, (left + up) // 2, paeth)[raw[start]]) % 256
        rows.append(bytes(row))
    return [row[4:] for row in rows[1:]]


class TitleTest(unittest.TestCase):
    def setUp(self) -> None:
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory(prefix="agate é title ")))

    def agate(self, *arguments: str | Path, status: int = 0,
              **options: Any) -> "subprocess.CompletedProcess[str]":
        done = subprocess.run([AGATE, *arguments], cwd=self.folder, text=True, errors="replace",
                              capture_output=True, timeout=300, **options)
        self.assertEqual(done.returncode, status, done.stdout + done.stderr[-4000:])
        return done

    def play(self, title: str | Path, *arguments: str,
             status: int = 0) -> "subprocess.CompletedProcess[str]":
        return self.agate("run", TITLES / title, "--headless", "--data", "data", *arguments,
                          status=status)

    def copy(self, title: str) -> Path:
        return Path(shutil.copytree(TITLES / title, self.folder / title))

    def calls(self, job: str, *arguments: str) -> "subprocess.CompletedProcess[str]":
        title = self.copy("calls")
        (self.folder / "secret.txt").write_text("secret")
        (title / "leak").symlink_to("../secret.txt")
        try:
            return self.play(title, "--arg", job, *arguments)
        finally:
            shutil.rmtree(title)


class Sample(TitleTest):
    def draw(self, frames: int, *arguments: str) -> bytes:
        """Checks the last frame against the CPU's painting of it, and returns the picture."""
        done = self.play(SAMPLE, "--frames", str(frames), "--screenshot", "shot.png", "--unpaced",
                         "--json", *arguments)
        self.assertEqual(done.stderr, "")
        self.assertEqual(json.loads(done.stdout)["frames"], frames)
        found = self.compare(frames - 1)
        self.assertEqual(found["wrong"], 0, found)
        self.assertLess(found["mean"], 0.5)
        self.assertLess(found["in_doubt"], found["pixels"] / 50)
        for part in "ring", "cubes", "pool", "background":
            self.assertGreater(found[part], found["pixels"] / 50)
        return (self.folder / "shot.png").read_bytes()

    def compare(self, frame: int) -> Any:
        return json.loads(subprocess.check_output(
            [BUILD / "tests/bin/compare_sample", self.folder / "shot.png", str(frame)]))

    def test_both_memory_modes_draw_the_painted_picture(self) -> None:
        first, second = (self.draw(5, "--memory", mode) for mode in MEMORY_MODES)
        self.assertEqual(struct.unpack_from(">II", first, 16), (1920, 1080))
        self.assertTrue(first == second)
        self.assertGreater(self.compare(3)["wrong"], 10000, "the frame before must not pass")

    def test_validation_has_nothing_to_say(self) -> None:
        kinds = "--validate"
        if "too old" in self.agate("doctor").stdout:
            print("skipped GPU-assisted validation: the layer is too old")
            kinds += "=core,sync"
        for mode in MEMORY_MODES:
            with self.subTest(mode):
                self.draw(4, "--arg", "960x540", "--memory", mode, kinds)

    def test_other_translations_draw_the_same(self) -> None:
        self.draw(2, "--arg", "960x540", "--exact", "--lanes", "wide")


class Calls(TitleTest):
    def test_each_job_passes_in_both_memory_modes(self) -> None:
        for job in CALL_JOBS:
            for mode in MEMORY_MODES:
                with self.subTest(job=job, mode=mode):
                    self.assertIn(f"{job}: passed", self.calls(job, "--memory", mode).stdout)
                    shutil.rmtree(self.folder / "data", ignore_errors=True)

    def test_output_and_exit_handlers_come_in_order(self) -> None:
        self.assertEqual(self.calls("libc").stdout.splitlines(),
                         ["vprintf 2.5", "printf 7", "puts", ">debug", "libc: passed",
                          "registered last", "registered first"])

    def test_saved_files_go_to_the_title_s_data_folder(self) -> None:
        title = self.copy("calls")
        (title / "leak").symlink_to(self.folder)
        self.agate("run", title, "--headless", "--arg", "files",
                   env=os.environ | {"XDG_DATA_HOME": str(self.folder)})
        self.assertEqual((self.folder / "agate/AGAT00002/savedata0/slot/save").read_text(), "abcde")

    def test_a_tiled_ten_bit_picture_from_the_cpu_is_shown(self) -> None:
        self.calls("video", "--screenshot", "shot.png")
        self.assertTrue(png_rows(self.folder / "shot.png") == [
            b"".join(bytes((x, y, 255, 255)) for x in range(200)) for y in range(130)])

    def test_threads_and_modules(self) -> None:
        self.assertEqual(self.play("threads").stdout, "threads: passed\n")

    def test_every_served_function_is_called_by_some_title(self) -> None:
        runs = [self.calls(job, "--trace") for job in CALL_JOBS]
        runs += [self.play("threads", "--trace"),
                 self.play("geometry", "--trace", "--arg", "tessellation"),
                 self.play("faults", "--trace", "--arg", "exit_status", status=1)]
        runs += [self.play("faults", "--trace", "--arg", job, status=3)
                 for job in ("abort", "smashed_stack", "graphics_exception", "stack_overflow")]
        called = {name for run in runs for name in re.findall(r"call \[\w+\] (\w+)\(", run.stderr)}
        served = json.loads(self.agate("imports", "--list", "--json").stdout)["imports"]
        self.assertEqual({row["name"] for row in served if not row["data"]} - called, set())


class Pipelines(TitleTest):
    def check(self, title: str, *arguments: str) -> None:
        for mode in MEMORY_MODES:
            with self.subTest(mode):
                done = self.play(title, *arguments, "--memory", mode, "--validate=core,sync")
                self.assertIn(": passed", done.stdout)
                self.assertEqual(done.stderr, "")

    def test_a_compute_queue_works_with_the_graphics_queue(self) -> None:
        self.check("queues")

    def test_a_geometry_program(self) -> None:
        self.check("geometry", "--arg", "geometry")

    def test_tessellation(self) -> None:
        self.check("geometry", "--arg", "tessellation")


class Faults(TitleTest):
    def test_each_failure_is_named(self) -> None:
        place = r"eboot\.bin\+0x[0-9a-f]+"
        for job, status, message in [
            ("missing_function", 3, f"{place} called the import {re.escape(nid('scePadTeleport'))}"
                                    " of libScePad, which is not implemented"),
            ("missing_data", 3, f"{place} used the import .{{11}} of libkernel"),
            ("bad_write", 3, f"(?s)crashed at {place}, on thread 'main': invalid write to address "
                             "0x48\n.*rbx 000000001234abcd.*last calls.*sceKernelUsleep$"),
            ("read_only", 3, "invalid write to address 0x200000000"),
            ("bad_argument", 3, f"crashed in sceKernelCreateEqueue, called from {place}"),
            ("stack_overflow", 3, "on thread 'deep': invalid write"),
            ("smashed_stack", 3, "stack protector"),
            ("illegal_instruction", 3, f"{place}.*Illegal instruction"),
            ("system_call", 3, f"{place}.*raw system call 20"),
            ("abort", 3, f"abort, called from {place}"),
            ("graphics_exception", 3, "exception 0x1F"),
            ("exit_status", 1, "exited with status 7"),
            ("unknown_packet", 3, "(?i)0xEE"),
            ("unknown_opcode", 3, "(?is)DISPATCH_DIRECT.*bfff0000|bfff0000.*DISPATCH_DIRECT"),
            ("unregistered_buffer", 3, "display buffer 3, which is not registered"),
        ]:
            with self.subTest(job):
                self.assertRegex(self.play("faults", "--arg", job, status=status).stderr, message)

    def test_a_failure_is_one_json_object(self) -> None:
        done = self.play("faults", "--arg", "bad_write", "--json", status=3)
        self.assertIn("crashed", json.loads(done.stdout)["error"])

    def test_a_wait_that_nothing_ends_is_a_hang(self) -> None:
        done = self.play("faults", "--arg", "endless_wait", "--timeout", "0.5", status=4)
        self.assertIn("WAIT_REG_MEM", done.stderr)

    def test_no_driver_and_no_display(self) -> None:
        absent = str(self.folder / "absent.json")
        without = {name: value for name, value in os.environ.items() if "DISPLAY" not in name}
        without["XDG_RUNTIME_DIR"] = str(self.folder)
        self.assertIn("--headless", self.agate("run", SAMPLE, status=2, env=without).stderr)
        without |= {"VK_DRIVER_FILES": absent, "VK_ICD_FILENAMES": absent}
        done = self.agate("run", SAMPLE, "--headless", status=2, env=without)
        self.assertIn("driver", done.stderr)

    def test_a_screenshot_needs_a_flip(self) -> None:
        done = self.play("threads", "--screenshot", "shot.png", status=1)
        self.assertIn("never flipped", done.stderr)


class Hangs(TitleTest):
    def test_an_endless_shader_is_a_hang(self) -> None:
        done = self.play("faults", "--arg", "endless_shader", "--timeout", "1", status=4)
        self.assertIn("DISPATCH_DIRECT", done.stderr)


class Loading(TitleTest):
    def refused(self, path: Path, message: str) -> None:
        for command in "run", "imports":
            with self.subTest(command=command, message=message):
                lines = self.agate(command, path, status=2).stderr.splitlines()
                self.assertEqual(len(lines), 1, lines)
                self.assertIn(str(path), lines[0])
                self.assertIn(message, lines[0])

    def refused_bytes(self, data: bytes, message: str) -> None:
        (self.folder / "eboot.bin").write_bytes(data)
        self.refused(self.folder / "eboot.bin", message)

    def test_missing_empty_and_foreign_files(self) -> None:
        self.refused(self.folder / "absent", "No such file")
        self.refused(self.folder, "eboot.bin: No such file")
        self.refused_bytes(b"", "empty")
        self.refused_bytes(b"just some text", "not an ELF or SELF")
        self.refused(TITLES / "threads/sce_module/libcounter.prx", "a module, not")

    def test_cut_off_files(self) -> None:
        for title in "sample", "threads":  # A SELF, and a bare ELF.
            whole = (TITLES / title / "eboot.bin").read_bytes()
            for size in 2, 20, 100, 300, len(whole) // 2, len(whole) - 1:
                self.refused_bytes(whole[:size], "cut off")

    def test_encrypted_files(self) -> None:
        for entry in 0, 2:
            data = bytearray((SAMPLE / "eboot.bin").read_bytes())
            data[32 + 32 * entry] |= 2
            self.refused_bytes(bytes(data), "encrypted")

    def test_kernel_payloads(self) -> None:
        self.refused(BUILD / "tests/titles/sample/eboot.elf", "kernel payload")

    def test_a_damaged_part_of_the_folder_is_named(self) -> None:
        title = self.copy("threads")
        module = title / "sce_module/libcounter.prx"
        module.write_bytes(module.read_bytes()[:200])
        self.refused(title, "libcounter.prx: the file is cut off")
        (title / "sce_sys/param.json").write_text('{"titleId": ')
        self.refused(title, "param.json: line 1")

    def test_a_bundled_system_library_need_not_be_readable(self) -> None:
        title = self.copy("threads")
        (title / "sce_module/libc.prx").write_bytes(b"\x4f\x15\x3d\x1d" + bytes(100))
        self.assertIn("passed", self.play(title / "eboot.bin").stdout)

    def test_imports_are_listed(self) -> None:
        self.assertRegex(self.agate("imports", SAMPLE).stdout,
                         r"(?s)served +UglJIZjGssM +libSceAgcDriver +sceAgcDriverSubmitDcb\n.*"
                         r" served, 0 missing\n$")
        self.assertRegex(self.agate("imports", TITLES / "threads").stdout,
                         f"bundled +{re.escape(nid('counter_next'))} +libcounter "
                         "+.in libcounter.prx")
        found = json.loads(self.agate("imports", TITLES / "faults", "--missing", "--json").stdout)
        self.assertEqual({(row["nid"], row["data"]) for row in found["imports"]},
                         {(nid("scePadTeleport"), False), (nid("sceKernelImaginary_data"), True)})


class Coverage(TitleTest):
    def test_the_listed_functions_are_served(self) -> None:
        wanted = [line.split("\t") for line in IMPORTS.read_text().splitlines()[1:]]
        served = {tuple(line.split()[::2]) for line in
                  self.agate("imports", "--list").stdout.splitlines()}
        missing = [row for row in wanted if (row[2], row[1]) not in served]
        self.assertLess(len(missing), len(wanted) / 20, missing)
        self.assertEqual([row for row in missing if row[3] == "1"], [])


class Window(TitleTest):
    """Needs an X server."""

    def start(self, *arguments: str) -> "subprocess.Popen[str]":
        title = self.enterContext(subprocess.Popen(
            [AGATE, "run", SAMPLE, "--arg", "320x180", *arguments], cwd=self.folder, text=True,
            stdout=subprocess.PIPE, stderr=subprocess.STDOUT))
        self.addCleanup(title.kill)
        window = self.xdotool("search", "--sync", "--onlyvisible", "--name", "^Agate sample$")
        # The window takes the picture's size at the first flip.
        while "320x180" not in self.xdotool("getwindowgeometry", window):
            time.sleep(0.1)
        self.xdotool("windowfocus", "--sync", window)
        return title

    def xdotool(self, *arguments: str) -> str:
        return subprocess.check_output(["xdotool", *arguments], text=True, timeout=120).strip()

    def finish(self, title: "subprocess.Popen[str]") -> str:
        output = title.communicate(timeout=120)[0]
        self.assertEqual(title.returncode, 0, output)
        return output

    def test_keys_reach_the_pad(self) -> None:
        title = self.start()
        self.xdotool("key", "--delay", "200", "Left", "z", "Return")
        self.assertRegex(self.finish(title), r"quit paused, with the camera turned by -0\.\d*[1-9]")

    def test_escape_closes_it(self) -> None:
        title = self.start()
        self.xdotool("key", "Escape")
        self.assertNotIn("quit", self.finish(title))

    def test_an_interrupt_still_leaves_the_screenshot(self) -> None:
        title = self.start("--screenshot", "shot.png")
        title.send_signal(signal.SIGTERM)
        self.finish(title)
        self.assertEqual(len(png_rows(self.folder / "shot.png")), 180)


if __name__ == "__main__":
    if sys.argv[2:] == ["Coverage"] and not IMPORTS.exists():
        print("skipped: there is no ../shared/reference/imports.tsv")
        sys.exit(SKIPPED)
    unittest.main(argv=[sys.argv[0], *sys.argv[2:]])
