"""Compiles every .pyx under refknn/.

REFKNN_CHECKED=1 turns bounds checks on. REFKNN_FLAGS go last to the compiler and the linker.
"""

import os
import sysconfig
from pathlib import Path

import numpy
from Cython.Build import cythonize
from setuptools import Extension, find_packages, setup

CHECKED = os.environ.get("REFKNN_CHECKED") == "1"
EXTRA_FLAGS = os.environ.get("REFKNN_FLAGS", "").split()
PLATFORM = sysconfig.get_platform()
CORES = min(os.cpu_count() or 1, 16)
# Cython's own support code is compiled once, into this module, and not into every kernel.
RUNTIME = "refknn.fast._runtime"
LEVELS = ("avx2", "avx512")

# Contraction would fuse a multiply and an add, and so change the last bit of a distance.
if PLATFORM.startswith("win"):
    FLAGS = ["/O2", "/fp:precise"]
    LEVEL_FLAGS = {"avx2": ["/arch:AVX2"], "avx512": ["/arch:AVX512"]}
else:
    FLAGS = ["-O3", "-g0", "-ffp-contract=off", "-fno-math-errno"]
    AVX2 = ["-mavx2", "-mbmi", "-mpopcnt"]
    LEVEL_FLAGS = {"avx2": AVX2, "avx512": [*AVX2, "-mavx512f", "-mavx512bw", "-mavx512vnni"]}


def level_flags(stem: str) -> list[str]:
    if stem not in LEVELS:
        return []
    flags = [f"-DREFKNN_{stem.upper()}", *LEVEL_FLAGS[stem]]
    if PLATFORM.endswith("universal2"):
        # macOS compiles each file for Arm as well, which must not see these.
        return [word for flag in flags for word in ("-Xarch_x86_64", flag)]
    return flags


def extension(source: Path) -> Extension:
    return Extension(
        ".".join(source.with_suffix("").parts),
        [source.as_posix()],
        include_dirs=["refknn/fast/_simd", numpy.get_include()],
        extra_compile_args=FLAGS + level_flags(source.stem) + EXTRA_FLAGS,
        extra_link_args=EXTRA_FLAGS,
    )


def extensions() -> list[Extension]:
    is_x86 = PLATFORM.endswith(("x86_64", "amd64", "universal2"))
    sources = sorted(Path("refknn").rglob("*.pyx"))
    sources = [source for source in sources if is_x86 or source.stem not in LEVELS]
    return cythonize(
        [extension(source) for source in (Path(RUNTIME.replace(".", "/") + ".c"), *sources)],
        build_dir="build/checked" if CHECKED else "build/cython",
        nthreads=CORES,
        shared_utility_qualified_name=RUNTIME,
        compiler_directives={
            "language_level": 3,
            "boundscheck": CHECKED,
            "initializedcheck": CHECKED,
            "wraparound": False,
            "cdivision": True,
            "embedsignature": True,
            "auto_pickle": False,
        },
    )


# Cython's worker processes may import this file.
if __name__ == "__main__":
    setup(
        # The specs ship too: the checker quotes their equations.
        packages=[*find_packages(include=["refknn*"]), "refknn.specs"],
        package_dir={"refknn.specs": "specs"},
        ext_modules=extensions(),
        options={"build_ext": {"parallel": CORES, "force": CHECKED}},
    )
