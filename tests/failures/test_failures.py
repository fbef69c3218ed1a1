"""From a failure to a small file that shows it. Usage: test_failures.py BUILD_FOLDER [CLASS]"""

import json
import os
import subprocess
import sys
import tempfile
import time
import unittest
from pathlib import Path
from typing import Any

BUILD = Path(sys.argv[1])
VERSION_1 = Path(__file__).with_name("version-1.capture")
SKIPPED = 77
Json = dict[str, Any]


class FailureTest(unittest.TestCase):
    def setUp(self) -> None:
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory(prefix="agate é test ")))

    def execute(self, *command: str | Path, status: int = 0) -> subprocess.CompletedProcess[str]:
        done = subprocess.run(command, cwd=self.folder, text=True, capture_output=True,
                              env=os.environ | {"XDG_CACHE_HOME": str(self.folder)})
        self.assertEqual(done.returncode, status, done.stdout + done.stderr)
        return done

    def agate(self, *arguments: str | Path, status: int = 0) -> str:
        done = self.execute(BUILD / "bin/agate", *arguments, status=status)
        return done.stdout + done.stderr

    def report(self, *arguments: str | Path, status: int = 0) -> Json:
        done = self.execute(BUILD / "bin/agate", *arguments, "--json", status=status)
        return dict(json.loads(done.stdout))

    def record(self, scenario: str, status: int = 0) -> Json:
        """Leaves work.capture. Gives the packet that should fail, and the report."""
        program = BUILD / "tests/bin/failure_scenarios"
        done = self.execute(program, scenario, "work.capture", status=status)
        return dict(json.loads(done.stdout))


class Captures(FailureTest):
    def test_a_file_of_version_1_replays(self) -> None:
        self.assertIn("3 draws, 3 dispatches", self.agate("info", VERSION_1))
        words = self.report("replay", VERSION_1, "--strict")["words"]
        self.assertEqual((words["checked"], words["different"]), (4096, 0))

    def test_a_replay_may_stop_at_a_packet(self) -> None:
        draws = [line.split()[0] for line in self.agate("info", VERSION_1).splitlines()
                 if "DRAW_INDEX_AUTO" in line]
        for number in draws:
            self.agate("replay", VERSION_1, "--until", number, "--dump-targets", number)
        pictures = {(self.folder / number / "colour-0.png").read_bytes() for number in draws}
        self.assertEqual(len(pictures), 3)

    def test_a_replaced_shader_gives_a_wrong_result(self) -> None:
        self.agate("replay", VERSION_1, "--dump-shaders", "dumped")
        (self.folder / "changed").mkdir()
        for source in (self.folder / "dumped").glob("*.s"):
            if "global_store_dword" in source.read_text():
                s_endpgm = bytes.fromhex("000081bf")
                (self.folder / "changed" / source.with_suffix(".bin").name).write_bytes(s_endpgm)
        report = self.report("replay", VERSION_1, "--replace-shaders", "changed", status=1)
        self.assertEqual(report["mismatch"]["found"], "0x00000000")

    def test_any_damage_is_noticed(self) -> None:
        whole = VERSION_1.read_bytes()
        for at in range(0, len(whole), 37):
            flipped = whole[:at] + bytes([whole[at] ^ 0x10]) + whole[at + 1:]
            for damaged in (whole[:at], flipped):
                (self.folder / "bad.capture").write_bytes(damaged)
                self.assertIn("bad.capture", self.agate("info", "bad.capture", status=2))

    def test_work_that_passes_is_not_reduced(self) -> None:
        self.assertIn("does not fail", self.agate("reduce", VERSION_1, "-o", "small", status=1))
        self.assertFalse((self.folder / "small").exists())


class Titles(FailureTest):
    def test_the_sample_replays_to_its_own_picture(self) -> None:
        self.agate("run", BUILD / "titles/sample", "--headless", "--frames", "2",
                   "--capture", "sample.capture", "--screenshot", "live.png")
        for mode in ("import", "mirror"):
            self.agate("replay", "sample.capture", "--memory", mode, "--screenshot", "again.png")
            self.assertEqual((self.folder / "live.png").read_bytes(),
                             (self.folder / "again.png").read_bytes())


class Reports(FailureTest):
    def check(self, scenario: str, status: int, packet: str, stage: str, opcode: str) -> Json:
        first = self.record(scenario, status)
        report = dict(first["report"])
        self.assertEqual((report["packet"]["name"], report["packet"]["address"]),
                         (packet, first["packet"]))
        self.assertEqual(report["shader"]["stage"], stage)
        self.assertEqual(report["instruction"]["text"].split()[0], opcode)
        again = self.report("replay", "work.capture", status=status)
        for key in ("kind", "cause", "packet", "shader", "instruction"):
            self.assertEqual(again[key], report[key])
        return report

    def test_an_endless_compute_shader(self) -> None:
        self.check("endless-compute", 4, "DISPATCH_DIRECT", "cs", "s_cbranch_scc1")

    def test_one_endless_pixel_shader_among_a_thousand_draws(self) -> None:
        self.check("endless-pixel", 4, "DRAW_INDEX_AUTO", "ps", "s_cbranch_scc1")

    def test_a_hang_is_not_called_before_the_timeout(self) -> None:
        self.record("endless-compute", 4)
        start = time.monotonic()
        self.agate("replay", "work.capture", "--timeout", "2", status=4)
        self.assertGreater(time.monotonic() - start, 2)

    def test_a_wild_read(self) -> None:
        report = self.check("wild-read", 3, "DISPATCH_DIRECT", "cs", "global_load_dword")
        self.assertIn("reads 0x7700001000", report["cause"])

    def test_a_wild_write(self) -> None:
        report = self.check("wild-write", 3, "DISPATCH_DIRECT", "cs", "global_store_dword")
        self.assertIn("writes 0x7700001000", report["cause"])


class Validation(FailureTest):
    def test_gpu_assisted_validation_quotes_the_guest_instruction(self) -> None:
        """The planted fault is a module whose store claims more alignment than it has."""
        if "too old" in self.agate("doctor"):
            self.skipTest("the validation layer is too old")
        self.agate("replay", VERSION_1, "--validate=gpu", "--dump-shaders", "dumped")
        (self.folder / "planted").mkdir()
        for module in (self.folder / "dumped").glob("*.spv"):
            text = self.execute("spirv-dis", module).stdout
            if "global_store_dword" in text:
                (self.folder / "planted.txt").write_text(text.replace("Aligned 4", "Aligned 256"))
                self.execute("spirv-as", "--target-env", "spv1.5", "planted.txt",
                             "-o", Path("planted", module.name))
        message = self.agate("replay", VERSION_1, "--validate=gpu", "--replace-shaders", "planted",
                             status=1)
        self.assertIn("Unaligned pointer access", message)
        self.assertIn("global_store_dword v7, v1, s[0:1]", message)


class DriverFault(FailureTest):
    BROKEN, SOUND = "Mesa 26", "Mesa 25"

    def test_from_a_crash_to_a_program_for_the_vendor(self) -> None:
        drivers = self.agate("doctor")
        if self.BROKEN not in drivers or self.SOUND not in drivers:
            self.skipTest("it needs both lavapipe 26 and lavapipe 25")
        self.record("linked-list")
        self.assertIn("110 draws, 111 dispatches", self.agate("info", "work.capture"))

        matrix = self.report("matrix", "work.capture", "--no-workarounds", "--device", "lavapipe",
                             status=1)
        for row in matrix["rows"]:
            cured = self.SOUND in row["driver"] or "vary-loop-addresses" in row["change"]
            if cured or row["change"] == "as given":
                self.assertEqual(row["result"], "pass" if cured else "crash", row)
        self.assertIn("goes away with the workaround vary-loop-addresses",
                      " ".join(matrix["conclusions"]))

        left = self.report("reduce", "work.capture", "--no-workarounds", "--device", self.BROKEN,
                           "-o", "small.capture", "--export", "vendor")
        self.assertEqual(left["draws_and_dispatches"], 1)
        self.assertLessEqual(left["instructions"], 20)

        self.execute("cc", "-Wall", "-Werror", "vendor/reproduce.c", "-o", "reproduce", "-lvulkan")
        self.execute("./reproduce", self.SOUND)
        self.execute("./reproduce", self.BROKEN, status=-11)


if __name__ == "__main__":
    result = unittest.main(argv=[sys.argv[0], *sys.argv[2:]], exit=False).result
    for _, reason in result.skipped:
        print(f"skipped: {reason}")
    sys.exit(1 if not result.wasSuccessful() else SKIPPED if result.skipped else 0)
