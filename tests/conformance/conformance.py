"""Runs piglit or glmark2 on Mesa's AMD drivers over Agate, and writes a table by group.

A test counts only if it passes on llvmpipe and fails when its GPU work is discarded. An
interrupted run resumes, as long as the agate program and its options are the same.

Example: ./dev conformance --profile quick_shader --sample 100 -- --validate
"""

import argparse
import ast
import contextlib
import csv
import gzip
import hashlib
import json
import os
import random
import re
import shlex
import shutil
import signal
import subprocess
import sys
import threading
from collections import Counter, defaultdict
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from xml.etree import ElementTree

PIGLIT = Path("/usr/lib/x86_64-linux-gnu/piglit")
LADDER = Path(__file__).resolve().parents[3] / "shared/reference/piglit-ladder.tsv"
GLMARK2 = ["glmark2", "--validate", "--off-screen"]
LLVMPIPE = ["env", "LIBGL_ALWAYS_SOFTWARE=1", "GALLIUM_DRIVER=llvmpipe"]
REFERENCE_SECONDS = 10

PIGLIT_RESULT = re.compile(r'^PIGLIT: \{"result": "(\w+)"', re.MULTILINE)
GLMARK2_RESULT = re.compile(r"^\[(\w+)\] (.*): Validation: (\w+)", re.MULTILINE)
AGATE_MESSAGE = re.compile(r"^agate: (?!warning)(.*)", re.MULTILINE)


@dataclass(frozen=True)
class Test:
    name: str
    command: list[str]
    known_to_count: bool = False

    @property
    def group(self) -> str:
        parts = self.name.split("@")
        return parts[1] if parts[0] == "spec" else parts[0]


@dataclass(frozen=True)
class Outcome:
    result: str  # pass, fail, skip, refused, hang, crash or timeout
    detail: str = ""


class Journal:
    """Outcomes by test name, appended to a file as they arrive."""

    def __init__(self, path: Path, fresh: bool = False) -> None:
        self.path = path
        self.lock = threading.Lock()
        self.outcomes: dict[str, Outcome] = {}
        if fresh:
            path.unlink(missing_ok=True)
        path.touch()
        for line in path.read_text().splitlines():
            # A kill may have cut a line short; that test runs again.
            with contextlib.suppress(ValueError):
                name, result, detail = json.loads(line)
                self.outcomes[name] = Outcome(result, detail)

    def add(self, name: str, outcome: Outcome) -> None:
        with self.lock, self.path.open("a") as file:
            self.outcomes[name] = outcome
            file.write("\n" + json.dumps([name, outcome.result, outcome.detail]))


def execute(command: list[str], seconds: float) -> tuple[int | None, str]:
    """The exit status, or None after a timeout, and the output."""
    with subprocess.Popen(
        command, cwd=PIGLIT, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT, text=True, errors="replace", start_new_session=True,
        env=os.environ | {"PIGLIT_PLATFORM": "surfaceless_egl", "PIGLIT_SOURCE_DIR": str(PIGLIT)},
    ) as process:
        try:
            output = process.communicate(timeout=seconds)[0]
            return process.returncode, output
        except subprocess.TimeoutExpired:
            os.killpg(process.pid, signal.SIGKILL)
            return None, process.communicate()[0]


def judge(status: int | None, output: str) -> Outcome:
    if status is None:
        return Outcome("timeout")
    message = AGATE_MESSAGE.search(output)
    detail = message[1] if message else ""
    if status < 0 or status > 128:
        return Outcome("crash", detail or f"signal {abs(status) % 128}")
    verdicts = PIGLIT_RESULT.findall(output) + [row[2] for row in GLMARK2_RESULT.findall(output)]
    if status == 0 and verdicts in (["pass"], ["Success"]):
        return Outcome("pass")
    if verdicts == ["skip"]:
        return Outcome("skip")
    return Outcome({3: "refused", 4: "hang"}.get(status, "fail"), detail)


def finds_a_fault(output: str) -> bool:
    """By the test's own verdict: agate exec also fails a test that passes without a submit."""
    return "fail" in PIGLIT_RESULT.findall(output) or "Validation: Failure" in output


def read_ladder(path: Path) -> list[Test]:
    with path.open(newline="") as file:
        return [Test(row["test"], shlex.split(row["command"]), known_to_count=True)
                for row in csv.DictReader(file, delimiter="\t")]


def read_profile(name: str) -> Iterator[Test]:
    with gzip.open(PIGLIT / "tests" / f"{name}.xml.gz") as file:
        entries = ElementTree.parse(file).getroot()
    for entry in entries:
        option = entry.find("option[@name='command']")
        if option is not None and entry.get("type") in ("gl", "shader"):
            program, *arguments = ast.literal_eval(option.attrib["value"])
            yield Test(entry.attrib["name"], [f"bin/{program}", *arguments, "-auto", "-fbo"])


def read_glmark2_scenes() -> Iterator[Test]:
    for scene, settings, _ in GLMARK2_RESULT.findall(execute(LLVMPIPE + GLMARK2, 300)[1]):
        benchmark = scene if settings == "<default>" else f"{scene}:{settings}"
        yield Test(f"glmark2@{benchmark}", [*GLMARK2, "--benchmark", benchmark])


@contextlib.contextmanager
def virtual_display() -> Iterator[None]:
    command = ["Xvfb", "-displayfd", "1", "-nolisten", "tcp", "-noreset"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as server:
        try:
            assert server.stdout
            os.environ["DISPLAY"] = f":{int(server.stdout.readline())}"
            yield
        finally:
            server.terminate()


class Run:
    def __init__(self, options: argparse.Namespace, agate: str) -> None:
        self.options = options
        self.agate = [agate, "exec", "--guest", options.guest]
        identity = hashlib.sha256(Path(agate).read_bytes() + repr(
            [options.agate_options, options.timeout, os.environ.get("VK_DRIVER_FILES")]).encode())
        options.results.mkdir(parents=True, exist_ok=True)
        self.reference = Journal(options.results / f"{options.guest}-reference.jsonl")
        self.journal = Journal(
            options.results / f"{options.guest}-{identity.hexdigest()[:12]}.jsonl", options.fresh)

    def counts(self, test: Test) -> bool:
        if test.known_to_count:
            return True
        if test.name not in self.reference.outcomes:
            discarding = [*self.agate, "--discard", "--", *test.command]
            counts = (judge(*execute(LLVMPIPE + test.command, REFERENCE_SECONDS)).result == "pass"
                      and finds_a_fault(execute(discarding, REFERENCE_SECONDS)[1]))
            self.reference.add(test.name, Outcome("counts" if counts else "says nothing"))
        return self.reference.outcomes[test.name].result == "counts"

    def select(self, tests: list[Test], pool: ThreadPoolExecutor) -> list[Test]:
        wanted = self.options.sample or len(tests)
        if self.options.sample:
            random.Random(self.options.seed).shuffle(tests)
        chosen: list[Test] = []
        while tests and len(chosen) < wanted:
            size = min(wanted - len(chosen), 50)
            batch, tests = tests[:size], tests[size:]
            chosen += [test for test, counts in zip(batch, pool.map(self.counts, batch)) if counts]
            if not batch[0].known_to_count:
                print(f"{len(chosen)} tests count so far", flush=True)
        return sorted(chosen, key=lambda test: test.name)

    def outcome(self, test: Test) -> Outcome:
        if test.name not in self.journal.outcomes:
            command = [*self.agate, *self.options.agate_options, "--", *test.command]
            self.journal.add(test.name, judge(*execute(command, self.options.timeout)))
        return self.journal.outcomes[test.name]


def make_table(results: list[tuple[Test, Outcome]]) -> str:
    groups: dict[str, Counter[str]] = defaultdict(Counter)
    for test, outcome in results:
        groups[test.group][outcome.result] += 1
    rows = [*sorted(groups.items()), ("**All**", sum(groups.values(), Counter[str]()))]
    lines = ["| Group | Tests | Passed | Others |", "|---|---|---|---|"]
    for group, counts in rows:
        others = ", ".join(f"{n} {kind}" for kind, n in sorted(counts.items()) if kind != "pass")
        lines.append(f"| {group} | {counts.total()} | {counts['pass']} | {others} |")
    return "\n".join(lines) + "\n"


def print_common_causes(results: list[tuple[Test, Outcome]]) -> None:
    causes = Counter(re.sub(r"\b(0x[0-9a-f]+|[0-9a-f]{16})\b", "N", outcome.detail)[:200]
                     for _, outcome in results if outcome.detail)
    for cause, count in causes.most_common(10):
        print(f"{count:5} x {cause}")


def run_tests(options: argparse.Namespace, agate: str, tests: list[Test]) -> int:
    run = Run(options, agate)
    pool = ThreadPoolExecutor(options.jobs)
    results = []
    try:
        tests = run.select([test for test in tests if options.filter.search(test.name)], pool)
        for done, (test, outcome) in enumerate(zip(tests, pool.map(run.outcome, tests)), 1):
            results.append((test, outcome))
            print(f"[{done}/{len(tests)}] {outcome.result} {test.name}", flush=True)
            if outcome.result != "pass":
                print(f"    {shlex.join(test.command)}\n    {outcome.detail}".rstrip(), flush=True)
    finally:
        pool.shutdown(cancel_futures=True)
    if not results:
        print("conformance: none of the chosen tests counts", file=sys.stderr)
        return 2
    table = options.results / f"{options.guest}.md"
    table.write_text(make_table(results))
    print_common_causes(results)
    passed = sum(outcome.result == "pass" for _, outcome in results)
    print(f"The table by group is in {table}\n{passed} passed, {len(results) - passed} failed")
    return int(passed < len(results))


def pattern(text: str) -> re.Pattern[str]:
    try:
        return re.compile(text)
    except re.error as error:
        raise argparse.ArgumentTypeError(str(error)) from error


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="./dev conformance", description=__doc__,
                                     formatter_class=argparse.RawDescriptionHelpFormatter)
    add = parser.add_argument
    add("--guest", choices=["radeonsi", "zink"], default="radeonsi")
    add("--profile", action="append", choices=["sanity", "quick_shader", "quick_gl"],
        help="a piglit profile; repeatable (default: the ladder if present, else sanity)")
    add("--ladder", type=Path, default=LADDER, help="a table of tests already known to count")
    add("--glmark2", action="store_true", help="run glmark2's scenes instead, on zink")
    add("--filter", type=pattern, default="", help="a regular expression for test names")
    add("--sample", type=int, metavar="N", help="a random N of the tests that count")
    add("--seed", type=int, default=0, help="for --sample")
    add("--jobs", type=int, default=os.cpu_count())
    add("--timeout", type=float, default=60, metavar="SECONDS", help="for each test")
    add("--fresh", action="store_true", help="start again instead of resuming")
    add("--results", type=Path, default=Path("build/conformance"), metavar="FOLDER")
    add("agate_options", nargs="*", metavar="-- OPTION", help="options for agate exec")
    return parser.parse_args()


def main() -> int:
    options = parse_options()
    agate = shutil.which("agate")
    if not agate or not PIGLIT.is_dir():
        print("conformance: it needs piglit, and agate on PATH", file=sys.stderr)
        return 2
    agate = os.path.abspath(agate)
    if options.glmark2:
        options.guest = "zink"
        with virtual_display():
            return run_tests(options, agate, list(read_glmark2_scenes()))
    if not options.profile and (options.ladder != LADDER or LADDER.exists()):
        return run_tests(options, agate, read_ladder(options.ladder))
    profiles = options.profile or ["sanity"]
    return run_tests(options, agate, [test for name in profiles for test in read_profile(name)])


if __name__ == "__main__":
    try:
        sys.exit(main())
    except KeyboardInterrupt:
        sys.exit("conformance: interrupted; the same command resumes")
    except OSError as error:
        sys.exit(f"conformance: {error}")
