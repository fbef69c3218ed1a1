"""--renderdoc, checked by replaying the file in RenderDoc."""

import json
import unittest
from pathlib import Path

from harness import AGATE, BUILD, SAMPLE, LayerTest

READER = Path(__file__).with_name("read_renderdoc.py").resolve()
RUN = (AGATE, "run", SAMPLE, "--headless", "--frames", "1")


class RenderDoc(LayerTest):
    def test_a_replay_has_our_labels_the_guest_code_and_the_picture(self) -> None:
        self.run_program(0, *RUN, "--renderdoc", "sample.rdc", "--screenshot", "shown.png")
        self.assertEqual({path.name for path in self.folder.iterdir()}, {"sample.rdc", "shown.png"})
        found = json.loads(self.run_program(0, "/usr/bin/python3", READER, "sample.rdc", "pool",
                                            VK_INSTANCE_LAYERS="VK_LAYER_AGATE_address_replay"
                                            ).stdout)
        for label, marker in zip(found["labels"][:3], ("ring", "cubes", "pool"), strict=True):
            self.assertRegex(label, f"^{marker}: DRAW_INDEX_2 at 0x[0-9a-f]+")
        vertex, pixel = found["sources"].values()
        self.assertIn("exp pos0", vertex)
        self.assertRegex(pixel, r"(?s)image_sample.*exp mrt0.*s_endpgm")

        self.run_program(0, BUILD / "tests/bin/png_pixels", "shown.png", "shown.bin")
        shown, replayed = ((self.folder / name).read_bytes()
                           for name in ("shown.bin", "target.bin"))
        self.assertGreater(len(set(shown[1::4])), 100)
        self.assertTrue(shown == replayed)

    def test_a_file_that_cannot_be_written_is_refused_at_once(self) -> None:
        result = self.run_program(2, *RUN, "--renderdoc", "missing/sample.rdc")
        self.assertIn("cannot write missing/sample.rdc", result.stderr)

    def test_a_missing_layer_is_an_error(self) -> None:
        result = self.run_program(2, *RUN, "--renderdoc", "sample.rdc",
                                  XDG_DATA_DIRS=str(self.folder))
        self.assertIn("RenderDoc's layer did not load", result.stderr)


if __name__ == "__main__":
    unittest.main()
