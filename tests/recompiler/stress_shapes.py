"""Recompiles and validates the shapes that ../shared/tools/stress_shaders.py generates."""
import argparse
import subprocess
import sys
import tempfile
from pathlib import Path

GENERATOR = Path(__file__).resolve().parents[3] / "shared/tools/stress_shaders.py"
SIZES = {
    "alu": (1000, 10000),
    "selects": (1000, 10000),
    "kills": (1000, 10000),
    "loads": (1000, 10000),
    "cfg": (20, 200),
    "irreducible": (200, 2000),
    "descriptor-phi": (200, 2000),
}


def assemble(folder: Path, shape: str, size: int, wave: int = 32, seed: int = 1) -> Path:
    """Returns the file of raw code."""
    code = folder / f"{shape}-{size}-w{wave}-{seed}.bin"
    source = subprocess.run([sys.executable, GENERATOR, shape, str(size), "--seed", str(seed),
                             *["--wave64"] * (wave == 64)], capture_output=True, check=True).stdout
    subprocess.run(["llvm-mc-19", "-triple=amdgcn", "-mcpu=gfx1013", f"-mattr=+wavefrontsize{wave}",
                    "-filetype=obj", "-o", code], input=source, check=True)
    subprocess.run(["llvm-objcopy-19", "-O", "binary", "-j", ".text", code], check=True)
    return code


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("recompile_corpus", help="the program")
    parser.add_argument("--large", action="store_true", help="the larger size of every shape")
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    if not GENERATOR.exists():
        print(f"skipped: there is no {GENERATOR}")
        return 77
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        rows = ["file\tstage\twave"]
        for shape, sizes in SIZES.items():
            for wave in (32, 64):
                code = assemble(folder, shape, sizes[options.large], wave, options.seed)
                rows.append(f"{code.name}\tcs\t{wave}")
        manifest = folder / "manifest.tsv"
        manifest.write_text("\n".join(rows) + "\n")
        return subprocess.run([options.recompile_corpus, manifest], check=False).returncode


if __name__ == "__main__":
    sys.exit(main())
