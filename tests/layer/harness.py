"""Running programs under the built layers. The build folder is the first argument."""

import os
import re
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

BUILD = Path(sys.argv.pop(1))
AGATE = BUILD / "bin/agate"
SAMPLE = BUILD / "titles/sample"

# The loader drops a layer that fails to load without a word, unless asked to say what it inserts.
VALIDATION = {
    "VK_INSTANCE_LAYERS": "VK_LAYER_KHRONOS_validation",
    "VK_LAYER_VALIDATE_SYNC": "1",
    "VK_LOADER_DEBUG": "layer",
}


class LayerTest(unittest.TestCase):
    def setUp(self) -> None:
        folder = tempfile.TemporaryDirectory(prefix="agate é ")
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)

    def run_program(self, status: int, *command: str | Path,
                    **variables: str) -> subprocess.CompletedProcess[str]:
        environment = os.environ | {"XDG_DATA_DIRS": f"{BUILD}/share:/usr/share"} | variables
        if "VK_LAYER_PATH" in environment:
            environment["VK_LAYER_PATH"] += f":{BUILD}/share/vulkan/explicit_layer.d"
        result = subprocess.run(command, cwd=self.folder, env=environment, capture_output=True,
                                encoding="utf-8", errors="replace", timeout=300, check=False)
        self.assertEqual(result.returncode, status, result.stdout + result.stderr)
        return result

    def validate(self, *command: str | Path, **variables: str) -> str:
        """Standard output, which the validation layer shares."""
        result = self.run_program(0, *command, **VALIDATION, **variables)
        self.assertRegex(result.stderr, 'Inserted device layer "?VK_LAYER_KHRONOS_validation')
        # Debian 12's loader earns this one itself, on drivers that encode video.
        return re.sub(r"Validation Warning: .*\n.*grab vkGetPhysicalDeviceVideo.*\n\n", "",
                      result.stdout)
