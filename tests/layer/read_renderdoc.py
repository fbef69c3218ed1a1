"""read_renderdoc.py FILE.rdc LABEL: replays a capture with RenderDoc's own Python module.

Prints every draw's label as JSON, with the shader sources of the first whose label starts with
LABEL, and writes that draw's colour target to target.bin. It needs Debian's own Python.
"""

import importlib
import json
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

rd = importlib.import_module("renderdoc")


def find_draws(actions: Any, label: str) -> Iterator[tuple[Any, str]]:
    for action in actions:
        if action.flags & rd.ActionFlags.Drawcall:
            yield action, label
        yield from find_draws(action.children, action.customName)


def read_sources(state: Any) -> dict[str, str]:
    return {file.filename: file.contents
            for stage in (rd.ShaderStage.Vertex, rd.ShaderStage.Pixel)
            for file in state.GetShaderReflection(stage).debugInfo.files}


def main(path: str, wanted: str) -> None:
    rd.InitialiseReplay(rd.GlobalEnvironment(), [])
    capture = rd.OpenCaptureFile()
    result = capture.OpenFile(path, "", None)
    if result.OK():
        result, replay = capture.OpenCapture(rd.ReplayOptions(), None)
    if not result.OK():
        sys.exit(f"{path}: {result.Message()}")
    draws = list(find_draws(replay.GetRootActions(), ""))
    chosen = next(action for action, label in draws if label.startswith(wanted))
    replay.SetFrameEvent(chosen.eventId, False)
    print(json.dumps({"labels": [label for _, label in draws],
                      "sources": read_sources(replay.GetPipelineState())}, indent=2))
    Path("target.bin").write_bytes(replay.GetTextureData(chosen.outputs[0], rd.Subresource()))
    replay.Shutdown()
    capture.Shutdown()
    rd.ShutdownReplay()


if __name__ == "__main__":
    main(sys.argv[1], sys.argv[2])
