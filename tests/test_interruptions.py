"""Every command leaves whole files or none, ends its workers, and can be run again."""

import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pandas as pd
import psutil
import pytest

from refknn.cli import main
from refknn.experiments.studies import shell

posix_only = pytest.mark.skipif(os.name != "posix", reason="it sends signals")
COMMANDS = {
    "compare iris --methods kNN --folds 2 --out out": "out/report.md",
    "reproduce shell --runs 2 --jobs 1 --offline --out out": "out/reproductions.md",
    "predict iris new.csv --out out/labels.csv": "out/labels.csv",
    "vectors vote --cases 2 --out out/vectors.json": "out/vectors.json",
}
OWN = """\
import os, time
from pathlib import Path
from sklearn.dummy import DummyClassifier

class Mine(DummyClassifier):
    def fit(self, X, y):
        Path(f"{os.getpid()}.pid").touch()
        time.sleep(SECONDS)
        return super().fit(X, y)
"""


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(shell, "SETS", ("iris",))
    monkeypatch.setattr(shell, "SIZES", (9,))
    Path("out").mkdir()
    names = [f"{part} {way} (cm)" for part in ("sepal", "petal") for way in ("length", "width")]
    Path("new.csv").write_text(",".join(names) + "\n5,3,1,0.2\n")


def results():
    return {path.name for path in Path("out").iterdir()} - {"refknn-unfinished.jsonl"}


def start(*arguments, **options):
    return subprocess.Popen([sys.executable, "-m", "refknn", *arguments], text=True, **options)


@pytest.mark.parametrize("command", COMMANDS)
@pytest.mark.parametrize(
    ("step", "error", "status"),
    [("write_text", OSError(28, "No space left"), 2), ("replace", KeyboardInterrupt(), 130)],
)
def test_a_failed_write_leaves_nothing_and_the_command_goes_on(
    monkeypatch, command, step, error, status
):
    def fail_once(path, *arguments):
        done = real(path, *arguments)
        if errors:
            raise errors.pop()
        return done

    errors, real = [error], getattr(Path, step)
    monkeypatch.setattr(Path, step, fail_once)
    assert main(command.split()) == status
    assert results() == set()
    assert main(command.split()) == 0
    assert Path(COMMANDS[command]).is_file()
    assert not any("refknn" in path.name for path in Path("out").iterdir())


def test_a_process_that_dies_as_it_moves_its_files_does_not_bar_the_folder():
    arguments = ["compare", "iris", "--methods=kNN", "--folds=2", "--out=out"]
    code = (
        "import os, pathlib, refknn.cli\n"
        "pathlib.Path.replace = lambda *paths: (os.replace(*paths), os._exit(9))\n"
        f"refknn.cli.main({arguments})"
    )
    assert subprocess.run([sys.executable, "-c", code], capture_output=True).returncode == 9
    assert "folds.csv" in results()
    assert main(arguments) == 0
    assert not any("refknn" in path.name for path in Path("out").iterdir())


@posix_only
def test_a_closed_pipe_loses_no_result():
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with start("compare", "iris", "--methods=kNN", "--out=out", **pipes) as process:
        process.stdout.close()
        assert (process.stderr.read().strip(), process.wait()) == ("", 0)
    assert len(pd.read_csv("out/folds.csv")) == 10


def soon(condition):
    deadline = time.monotonic() + 60
    while not condition() and time.monotonic() < deadline:
        time.sleep(0.05)
    return condition()


def is_running(pid):
    try:
        return psutil.Process(int(pid)).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


@posix_only
@pytest.mark.parametrize(("name", "status"), [("SIGTERM", 143), ("SIGKILL", -9)])
def test_workers_end_with_the_command(name, status):
    Path("own.py").write_text(OWN.replace("SECONDS", "600"))
    arguments = ["compare", "iris", "--methods=own:Mine", "--jobs=2", "--out=out"]
    with start(*arguments, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        assert soon(lambda: len(list(Path().glob("*.pid"))) == 2)
        process.send_signal(getattr(signal, name))
    assert process.returncode == status
    assert soon(lambda: not any(is_running(path.stem) for path in Path().glob("*.pid")))
    assert results() == set()


def test_kept_results_do_not_outlive_the_code_of_an_own_estimator(monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    def n_fits():
        for path in Path().glob("*.pid"):
            path.unlink()
        assert (
            main(["compare", "iris", "--methods=edited.py:Mine", "--folds=2", "--out=out"]) == 130
        )
        return len(list(Path().glob("*.pid")))

    monkeypatch.setattr(sys, "path", [*sys.path])
    monkeypatch.setattr("refknn.experiments.presentation.write", interrupt)
    Path("edited.py").write_text(OWN.replace("SECONDS", "0"))
    assert (n_fits(), n_fits()) == (1, 0)
    Path("edited.py").write_text(OWN.replace("SECONDS", "0.0"))
    assert n_fits() == 1
