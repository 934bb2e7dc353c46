"""The flags that setup.py gives each compiler."""

import runpy
import sys
from pathlib import Path
from unittest.mock import Mock

import pytest


@pytest.fixture
def flags(monkeypatch):
    # The tools that build need not be installed beside the tests.
    for name in "Cython.Build", "setuptools", "setuptools.command.build_ext":
        monkeypatch.setitem(sys.modules, name, Mock(build_ext=object))
    return runpy.run_path(str(Path(__file__).parents[1] / "setup.py"))["compiler_flags"]


@pytest.mark.parametrize(
    ("compiler", "platform", "unfused", "avx2"),
    [
        ("msvc", "win-amd64", "/FIunfused.h", "/arch:AVX2"),
        ("msvc", "win-arm64", "/FIunfused.h", None),
        ("mingw32", "win-amd64", "-ffp-contract=off", None),
        ("mingw32", "mingw_x86_64", "-ffp-contract=off", None),
        ("mingw32", "mingw_x86_64_ucrt_gnu", "-ffp-contract=off", None),
        ("unix", "linux-x86_64", "-ffp-contract=off", "-mavx2"),
        ("unix", "linux-aarch64", "-ffp-contract=off", None),
        ("unix", "macosx-11.0-universal2", "-ffp-contract=off", "-mavx2"),
    ],
)
def test_nothing_is_fused_and_only_built_levels_are_offered(
    flags, compiler, platform, unfused, avx2
):
    plain, wide = flags(compiler, platform, "processor"), flags(compiler, platform, "avx2")
    assert unfused in plain
    assert ("-DREFKNN_WIDE_LEVELS" in plain) == (wide is not None) == (avx2 is not None)
    if avx2:
        assert {unfused, avx2} <= set(wide)
