"""The recorder and the guest layer, under programs that are not ours to change."""

import json
import re
import unittest
from typing import Any

from harness import AGATE, BUILD, SAMPLE, LayerTest

SCENARIOS = BUILD / "tests/bin/layer_scenarios"
EXAMPLE = BUILD / "tests/bin/own_device"


class Failing(LayerTest):
    def failure(self, *command: Any, **variables: str) -> tuple[str, Any]:
        """Standard error, and where the one queue stopped."""
        result = self.run_program(4, *command, AGATE_RECORDER="1", AGATE_RECORDER_FOLDER="out",
                                  **variables)
        self.assertEqual(result.stderr.count("VK_LAYER_AGATE_recorder: "), 1)
        (stop,) = json.loads((self.folder / "out/report.json").read_bytes())["queues"]
        return result.stderr, stop


class Hangs(Failing):
    def test_a_spinning_dispatch_is_named_with_its_shader(self) -> None:
        text, stop = self.failure(SCENARIOS, "spin", AGATE_RECORDER_TIMEOUT="3")
        self.assertEqual(stop["last_finished"]["labels"], "before")
        (suspect,) = stop["suspects"]
        self.assertEqual(suspect["labels"], 'a "quoted" ?')
        self.assertEqual(suspect["pipeline"], "spinner")
        self.assertIn("unfinished: #2 vkCmdDispatch(x=1, y=1, z=1)", text)
        (shader,) = suspect["shaders"]
        self.assertEqual((shader["stage"], shader["name"]), ("compute", "spin.comp"))
        self.assertEqual((self.folder / "out" / shader["file"]).read_bytes(),
                         (BUILD / "tests/layer/spin.spv").read_bytes())

    def test_secondary_commands_are_listed(self) -> None:
        _, stop = self.failure(SCENARIOS, "spin_in_secondary", AGATE_RECORDER_TIMEOUT="0.5")
        self.assertEqual([(each["command"], each.get("labels")) for each in stop["suspects"]],
                         [("vkCmdDispatch", "inner"), ("vkCmdExecuteCommands", None)])


class Recorder(Failing):
    def test_waiting_for_the_program_is_no_hang(self) -> None:
        result = self.run_program(0, SCENARIOS, "signal_late", AGATE_RECORDER="1",
                                  AGATE_RECORDER_TIMEOUT="2")
        self.assertEqual((result.stdout, list(self.folder.iterdir())), ("1\n", []))

    def test_threads_record_at_once(self) -> None:
        self.assertEqual(self.validate(SCENARIOS, "threads", AGATE_RECORDER="1"), "200\n")

    def test_it_is_off_unless_asked_for(self) -> None:
        self.run_program(0, SCENARIOS, "threads", AGATE_RECORDER_INJECT="lost:1")

    def test_the_program_can_be_given_the_loss(self) -> None:
        result = self.run_program(1, SCENARIOS, "signal_late", AGATE_RECORDER="1",
                                  AGATE_RECORDER_INJECT="lost:1", AGATE_RECORDER_THEN="continue")
        self.assertRegex(result.stderr, r'(?s)vkCmdDispatch.*"late".*failed: vkQueueSubmit')

    def test_a_malformed_setting_is_refused(self) -> None:
        for name, value in (("INJECT", "lost:0"), ("INJECT", "lost"), ("INJECT", "hang:2x"),
                            ("TIMEOUT", "soon"), ("THEN", "stop")):
            result = self.run_program(1, SCENARIOS, "threads", AGATE_RECORDER="1",
                                      **{f"AGATE_RECORDER_{name}": value})
            self.assertRegex(result.stderr, f"AGATE_RECORDER_{name} takes .*, not '{value}'")


class UnderATitle(Failing):
    def test_the_runtime_adds_its_own_report(self) -> None:
        text, stop = self.failure(AGATE, "run", SAMPLE, "--headless", "--frames", "9",
                                  AGATE_RECORDER_INJECT="lost:1")
        self.assertEqual(stop["submit"], 1)
        self.assertRegex(text, r"(?s)\(injected\).*agate: .*lost")


class Cube(Failing):
    def test_it_adds_no_validation_error(self) -> None:
        """Debian's vkcube reuses a semaphore too early, which newer validation layers notice."""
        alone, recorded = (
            set(re.findall(r"Validation Error: \[ (\S+)",
                           self.validate("vkcube", "--c", "20", AGATE_RECORDER=on)))
            for on in "01")
        self.assertLessEqual(recorded, alone)

    def test_an_injected_loss_names_the_draw(self) -> None:
        text, stop = self.failure("vkcube", AGATE_RECORDER_INJECT="lost:9")
        self.assertEqual(stop["submit"], 9)
        self.assertIn("vkCmdDraw(vertexCount=36, instanceCount=1, firstVertex=0)", text)
        self.assertEqual([each["stage"] for each in stop["suspects"][1]["shaders"]],
                         ["vertex", "fragment"])
        self.assertRegex(text, r"are in out\n$")

    def test_an_injected_hang_meets_the_watchdog(self) -> None:
        text, stop = self.failure("vkcube", AGATE_RECORDER_INJECT="hang:2",
                                  AGATE_RECORDER_TIMEOUT="0.2")
        self.assertEqual(stop["submit"], 2)
        self.assertIn("no command has finished for 0.2 s", text)


class Guest(LayerTest):
    def test_the_example_runs_a_shader(self) -> None:
        self.assertEqual(self.validate(EXAMPLE, AGATE_GUEST="1"), "0 1 4 9 16 25 36 49\n")

    def test_it_is_off_unless_asked_for(self) -> None:
        self.assertIn("not loaded", self.run_program(2, EXAMPLE).stderr)

    def test_the_program_keeps_its_features_and_its_queue(self) -> None:
        self.assertEqual(self.validate(SCENARIOS, "share_queue", AGATE_GUEST="1"), "50\n")


if __name__ == "__main__":
    unittest.main()
