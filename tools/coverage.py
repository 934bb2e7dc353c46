"""Report the lines of Python and of Cython that the tests run. Arguments go to pytest.

GCC counts the Cython lines: Cython's own tracing takes the GIL for each one, and is far slower.
"""

import json
import re
import subprocess
import sys
from collections import defaultdict
from functools import cache
from pathlib import Path

from .scratch import COMPILED, ROOT, build, copy_of, python

GOAL = 95
# Cython puts such a comment before the C of each line.
MARKER = re.compile(r'/\* "([^"]+)":(\d+)')

Lines = dict[str, dict[int, bool]]  # for each file, whether each of its lines has run


def python_lines(copy: Path) -> Lines:
    for command in ("combine", "json"):
        python(copy, "-m", "coverage", command, "-q", env={}, check=True)
    files = json.loads((copy / "coverage.json").read_text())["files"]
    return {
        name: dict.fromkeys(it["executed_lines"], True) | dict.fromkeys(it["missing_lines"], False)
        for name, it in files.items()
    }


def cython_lines(copy: Path) -> Lines:
    """A line has run if the first C made of it has, in any of the modules that it went into."""
    lines: Lines = defaultdict(lambda: defaultdict(bool))
    for notes in copy.glob("build/**/*.gcno"):
        found = subprocess.check_output(["gcov", "-jt", notes], cwd=copy, stderr=subprocess.DEVNULL)
        [file] = (it for it in json.loads(found)["files"] if it["file"].endswith(".c"))
        counts = {line["line_number"]: line["count"] for line in file["lines"]}
        name, place = None, 0
        for number, text in enumerate((copy / file["file"]).read_text("utf-8").split("\n"), 1):
            if marker := MARKER.search(text):
                name, place = source_file(marker[1], Path(file["file"]).parent.name), int(marker[2])
            elif name and number in counts:
                lines[name][place] |= counts[number] > 0
                name = None
    return lines


@cache
def source_file(ending: str, folder: str) -> str | None:
    """A cimported file is named by the end of its path, as seen from the module's folder."""
    paths = sorted(
        ROOT.glob(f"refknn/**/{Path(ending).name}"), key=lambda it: it.parent.name != folder
    )
    names = (path.relative_to(ROOT).as_posix() for path in paths)
    return next((name for name in names if name.endswith(ending)), None)


def report(language: str, lines: Lines) -> float:
    for name, ran in sorted(lines.items()):
        if missed := sorted(number for number in ran if not ran[number]):
            print(f"{name}: {', '.join(map(str, missed))}")
    ran = [it for file in lines.values() for it in file.values()]
    share = 100 * sum(ran) / len(ran)
    print(f"{language}: {sum(ran):,} of {len(ran):,} lines ran, {share:.1f}%.\n")
    return share


if __name__ == "__main__":
    with copy_of(ROOT, *COMPILED, "build") as copy:
        build(copy, REFKNN_FLAGS="--coverage -O0")
        status = python(copy, "-m", "coverage", "run", "-m", "pytest", *sys.argv[1:], env={})
        shares = report("Python", python_lines(copy)), report("Cython", cython_lines(copy))
    sys.exit(status.returncode or min(shares) < GOAL)
