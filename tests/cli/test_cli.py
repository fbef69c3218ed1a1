"""Drives the agate program as a user would. Usage: test_cli.py AGATE KERNEL_FOLDER [CLASS]"""

import json
import os
import re
import resource
import shutil
import struct
import subprocess
import sys
import tempfile
import unittest
from collections.abc import Iterable
from pathlib import Path
from typing import Any

AGATE, KERNELS = sys.argv[1], Path(sys.argv[2])
S_ENDPGM = 0xBF810000
S_MOV_LITERAL = 0xBE8003FF
Json = dict[str, Any]


def words(values: Iterable[int]) -> bytes:
    return b"".join(struct.pack("<I", value) for value in values)


class CommandTest(unittest.TestCase):
    def setUp(self) -> None:
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory(prefix="agate é test ")))

    def agate(self, *arguments: str | Path, status: int = 0, **options: Any) -> str:
        done = subprocess.run([AGATE, *arguments], cwd=self.folder, text=True, errors="replace",
                              stdout=subprocess.PIPE, stderr=subprocess.STDOUT, **options)
        self.assertEqual(done.returncode, status, done.stdout)
        return str(done.stdout)

    def write(self, name: str, data: bytes) -> Path:
        (self.folder / name).write_bytes(data)
        return self.folder / name


class Usage(CommandTest):
    def test_every_command_has_help_with_an_example(self) -> None:
        commands = re.findall(r"^  ([a-z]+) {2,}[A-Z]", self.agate("--help"), re.MULTILINE)
        self.assertLessEqual({"run", "exec", "dispatch", "recompile", "doctor"}, set(commands))
        for command in commands:
            self.assertIn(f"Example:\n  agate {command}", self.agate(command, "--help"))

    def test_mistakes_are_explained(self) -> None:
        for arguments, message in [
            ("recomplie", "did you mean recompile?"),
            ("dispatch --valdiate x", "did you mean --validate?"),
            ("dispatch -validate x", "did you mean --validate?"),
            ("dispatch --validate=core,snyc x", "core|sync|gpu"),
            ("dispatch --memory copy x", "import|mirror"),
            ("dispatch --timeout nan x", "seconds above 0"),
            ("dispatch x --device", "--device needs TEXT"),
            ("dispatch --exact=no x", "takes no value"),
            ("disasm", "needs FILE"),
            ("disasm a b", "unexpected argument 'b'"),
        ]:
            with self.subTest(arguments):
                self.assertIn(message, self.agate(*arguments.split(), status=2))

    def test_an_error_in_json_keeps_a_name_as_text(self) -> None:
        report = json.loads(self.agate("disasm", 'a"\n\\b', "--json", status=2))
        self.assertEqual(report["status"], 2)
        self.assertIn('a"\n\\b', report["error"])
        report = json.loads(self.agate("disasm", "a\udcffb", "--json", status=2))
        self.assertIn("a?b", report["error"])

    def test_doctor_reports_drivers_and_their_absence(self) -> None:
        devices = json.loads(self.agate("doctor", "--json"))["devices"]
        self.assertTrue(any(device["usable"] for device in devices))
        nothing = os.environ | dict.fromkeys(["VK_DRIVER_FILES", "VK_ICD_FILENAMES"], "/missing")
        self.assertIn("Vulkan", self.agate("doctor", status=2, env=nothing))


class BadFiles(CommandTest):
    COMMANDS = ["disasm", "recompile -o out", "dispatch", "run --headless", "imports", "replay",
                "info", "matrix", "reduce -o out"]

    def test_every_command_names_a_bad_file(self) -> None:
        code_object = (KERNELS / "kernels.w32.hsaco").read_bytes()
        (self.folder / "a folder").mkdir()
        self.write("empty é", b"")
        self.write("some text", b"These thirty-two bytes are text\n")
        self.write("cut off", code_object[:len(code_object) // 8 * 4])
        self.write("a header", code_object[:20])
        shutil.copy("/bin/true", self.folder / "host program")
        os.mkfifo(self.folder / "a pipe")
        for name in ["missing", *os.listdir(self.folder)]:
            for command in self.COMMANDS:
                with self.subTest(command=command, file=name):
                    self.assertIn(name, self.agate(*command.split(), name, status=2, timeout=60))
        self.assertFalse((self.folder / "out").exists())

    @unittest.skipIf(b"san_init" in Path(AGATE).read_bytes(), "sanitizers need the address space")
    def test_huge_files_are_refused_in_little_memory(self) -> None:
        def cap_memory() -> None:
            resource.setrlimit(resource.RLIMIT_AS, (2 << 30, 2 << 30))

        os.truncate(self.write("huge", b""), 100 << 30)
        for command in self.COMMANDS:
            with self.subTest(command):
                self.assertIn("huge", self.agate(*command.split(), "huge", status=2,
                                                 preexec_fn=cap_memory))


class Shaders(CommandTest):
    def assert_valid_module(self, *arguments: str | Path) -> None:
        self.agate("recompile", *arguments, "-o", "out é.spv")
        subprocess.run(["spirv-val", "--target-env", "vulkan1.3", self.folder / "out é.spv"],
                       check=True)

    def test_raw_code_and_code_objects_recompile(self) -> None:
        self.assert_valid_module(self.write("end.bin", words([S_ENDPGM])))
        self.assert_valid_module("end.bin", "--stage", "ps", "--reg", "spi_ps_input_ena=00000302")
        self.assert_valid_module(KERNELS / "kernels.w64.hsaco", "--kernel=reverse", "--subgroup=8")

    def test_registers_reach_the_module(self) -> None:
        self.assert_valid_module(KERNELS / "kernels.w32.hsaco", "--kernel", "scale",
                                 "--reg", "COMPUTE_NUM_THREAD_X=0x60")
        first = (self.folder / "out é.spv").read_bytes()
        self.assert_valid_module(KERNELS / "kernels.w32.hsaco", "--kernel", "scale",
                                 "--reg", "COMPUTE_NUM_THREAD_X=96")
        self.assertEqual(first, (self.folder / "out é.spv").read_bytes())
        self.assert_valid_module(KERNELS / "kernels.w32.hsaco", "--kernel", "scale")
        self.assertNotEqual(first, (self.folder / "out é.spv").read_bytes())

    def test_misspelt_names_get_a_suggestion(self) -> None:
        command = ["recompile", str(KERNELS / "kernels.w32.hsaco"), "--stats"]
        self.assertIn("did you mean scale?", self.agate(*command, "--kernel=scael", status=2))
        self.assertIn("did you mean RSRC2?", self.agate(*command, "--reg=RSCR2=0", status=2))

    def test_disassembly(self) -> None:
        self.write("move.bin", words([S_MOV_LITERAL, 0x12345678, S_ENDPGM]))
        rows = json.loads(self.agate("disasm", "move.bin", "--json"))["instructions"]
        self.assertEqual([(row["offset"], row["text"]) for row in rows],
                         [(0, "s_mov_b32 s0, 0x12345678"), (8, "s_endpgm")])
        self.assertIn("\nreverse:\n", self.agate("disasm", KERNELS / "kernels.w32.hsaco"))

    def test_bad_code_leaves_the_earlier_output(self) -> None:
        earlier = self.write("out.spv", b"earlier")
        self.write("cut.bin", words([S_MOV_LITERAL]))
        self.write("unknown.bin", words([0xFFFFFFFF, 0, S_ENDPGM]))
        for command in (["disasm"], ["recompile", "-o", "out.spv"]):
            self.assertIn("cut.bin", self.agate(*command, "cut.bin", status=2))
            self.assertIn("unknown.bin", self.agate(*command, "unknown.bin", status=3))
        self.assertEqual(earlier.read_bytes(), b"earlier")

    def test_output_problems(self) -> None:
        code = self.write("end.bin", words([S_ENDPGM]))
        self.assertIn("replace the input", self.agate("recompile", code, "-o", "end.bin", status=2))
        self.assertIn("No space left", self.agate("recompile", code, "-o", "/dev/full", status=2))
        self.assertEqual(code.read_bytes(), words([S_ENDPGM]))


def launch(kernel: str, threads: int, groups: int, *arguments: Json) -> Json:
    return {"name": kernel, "kernel": kernel, "groups": [groups, 1, 1],
            "group_size": [threads, 1, 1], "args": arguments}


def output(values: list[int]) -> Json:
    return {"buffer": 4 * len(values), "expect": words(values).hex()}


def unchanged(data: int, expect: int, **rules: Any) -> Json:
    return launch("leave", 1, 1, output([expect]) | {"data": words([data]).hex()} | rules)


class Dispatch(CommandTest):
    RUNS = [
        launch("scale", 50, 2, output([i * 0xAB + 100 for i in range(100)]),
               {"buffer": 400, "data": words(range(100)).hex()}, {"value": "ab000000"}),
        launch("reverse", 96, 1, output(list(range(95, -1, -1))), {"local": 384}),
        launch("spill", 70, 2, output([37 * i for i in range(140)]), {"value": "25000000"}),
        launch("leave", 1, 1, output([0] * 100)),
    ]

    def case(self, *runs: Json, wave: int = 32) -> Path:
        shutil.copy(KERNELS / f"kernels.w{wave}.hsaco", self.folder / "cöde.hsaco")
        text = json.dumps({"code": "cöde.hsaco", "runs": runs}, indent=1, ensure_ascii=False)
        return self.write("case.json", text.encode())

    def test_the_launch_abi(self) -> None:
        for wave, memory in (32, "import"), (64, "mirror"):
            report = self.agate("dispatch", self.case(*self.RUNS, wave=wave), "--memory", memory,
                                "--validate=core,sync")
            self.assertEqual(report.splitlines()[-1], "4 passed, 0 failed")

    def test_other_editors_spellings(self) -> None:
        text = self.case(self.RUNS[0]).read_bytes().replace(b"\n", b"\r\n")
        text = re.sub(rb'"[0-9a-f]{8,}"', lambda digits: digits[0].upper(), text)
        self.assertIn("1 passed", self.agate("dispatch", self.write("x", b"\xef\xbb\xbf" + text)))
        utf16 = self.write("y", text.decode().encode("utf-16"))
        self.assertIn("UTF-8", self.agate("dispatch", utf16, status=2))

    def test_comparison_rules(self) -> None:
        one, nan = 0x3F800000, 0x7FC00000
        close = {"type": "f32", "ulp": 2}
        rows = [
            (unchanged(one, one + 1), 1),
            (unchanged(one, one + 1, mask="feffffff"), 0),
            (unchanged(one, one - 2, compare=close), 0),
            (unchanged(one, one + 3, compare=close), 1),
            (unchanged(one, one | 1 << 31, compare=close), 1),
            (unchanged(nan, 0xFF800001, compare=close), 0),
            (unchanged(0x7F800000, 0x7F800001, compare=close), 1),
            (unchanged(0x7E003C00, 0xFC013C01, compare={"type": "f16", "ulp": 1}), 0),
        ]
        case = self.case(*(run for run, _ in rows))
        report = json.loads(self.agate("dispatch", case, "--json", status=1))
        self.assertEqual([run["status"] for run in report["runs"]], [status for _, status in rows])
        self.assertIn("got 0x3f800000, expected 0x3f800001", report["runs"][0]["error"])

    def test_runs_go_on_after_a_fault(self) -> None:
        wild = launch("wild", 1, 1, {"value": "0010000077000000"})
        report = self.agate("dispatch", self.case(wild, self.RUNS[0]), status=3)
        for part in "DISPATCH_DIRECT", "0x7700001000", "1 passed, 1 failed":
            self.assertIn(part, report)

    def test_bad_cases_name_their_cause(self) -> None:
        for run, cause in [
            (launch("leave", 1, 1, {"buffer": 4, "expected": "00"}), "expected"),
            (launch("leave", 1, 1, {"buffer": 4, "data": "0g"}), "hexadecimal"),
            (launch("leave", 1, 1, {"buffer": 1, "expect": "0000"}), "has 2 bytes"),
            (launch("leave", 1, 1, {"buffer": 1 << 40}), "limit"),
            (launch("leave", 2000, 1, {"buffer": 4}), "group_size"),
            (launch("leave", 1, 1), "takes 1 arguments"),
            (launch("laeve", 1, 1), "did you mean leave?"),
        ]:
            with self.subTest(cause):
                self.assertIn(cause, self.agate("dispatch", self.case(run), status=2))


class Exec(CommandTest):
    def test_a_program_that_never_submits_fails(self) -> None:
        self.assertRegex(self.agate("exec", "echo", "--guest", status=2), "^--guest\n.*no submit")

    def test_a_missing_program_is_named(self) -> None:
        self.assertIn("no-such-program", self.agate("exec", "--", "no-such-program", status=2))

    def test_layers_stay_with_the_host(self) -> None:
        layered = os.environ | {"VK_INSTANCE_LAYERS": "VK_LAYER_KHRONOS_validation"}
        variables = self.agate("exec", "--discard", "--guest=zink", "env", status=2, env=layered)
        self.assertNotIn("VK_INSTANCE_LAYERS", variables)
        self.assertIn("MESA_LOADER_DRIVER_OVERRIDE=zink", variables)

    def test_processes_share_the_device_and_the_status_is_passed_on(self) -> None:
        script = "vkcube --c 2 & vkcube --c 2 && wait $! && vkcube --c 2 && exit 42"
        report = self.agate("exec", "--guest", "radv", "--", "sh", "-c", script, status=42)
        self.assertEqual(report.count("RADV NAVI10"), 3)


if __name__ == "__main__":
    unittest.main(argv=[sys.argv[0], *sys.argv[3:]])
