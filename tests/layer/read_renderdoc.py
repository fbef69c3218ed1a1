"""read_renderdoc.py FILE.rdc FOLDER: replays a capture with RenderDoc's own Python module.

Writes FOLDER/draws.json, with each draw's labels and shader sources, and FOLDER/target.bin, with
the last draw's first colour target. Run it with the Python that has python3-renderdoc.
"""

import importlib
import json
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

rd = importlib.import_module("renderdoc")


def find_draws(actions: Any, labels: list[str]) -> Iterator[tuple[Any, list[str]]]:
    for action in actions:
        if action.flags & rd.ActionFlags.Drawcall:
            yield action, labels
        yield from find_draws(action.children, [*labels, action.customName])


def describe(replay: Any, action: Any, labels: list[str]) -> dict[str, Any]:
    replay.SetFrameEvent(action.eventId, False)
    state = replay.GetPipelineState()
    shaders = (state.GetShaderReflection(stage)
               for stage in (rd.ShaderStage.Vertex, rd.ShaderStage.Pixel))
    return {"labels": labels,
            "sources": {file.filename: file.contents
                        for shader in shaders if shader for file in shader.debugInfo.files}}


def main(path: str, folder: Path) -> None:
    rd.InitialiseReplay(rd.GlobalEnvironment(), [])
    capture = rd.OpenCaptureFile()
    result = capture.OpenFile(path, "", None)
    if result.OK():
        result, replay = capture.OpenCapture(rd.ReplayOptions(), None)
    if not result.OK():
        sys.exit(f"{path}: {result.Message()}")
    draws = list(find_draws(replay.GetRootActions(), []))
    # Each visit replays the capture from its start, so only the last draw is opened.
    last = draws[-1][0]
    listing = [{"labels": labels} for _, labels in draws[:-1]] + [describe(replay, *draws[-1])]
    (folder / "draws.json").write_text(json.dumps(listing, indent=2), encoding="utf-8")
    (folder / "target.bin").write_bytes(replay.GetTextureData(last.outputs[0], rd.Subresource()))
    replay.Shutdown()
    capture.Shutdown()
    rd.ShutdownReplay()


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]))
