"""Run the tests on the avx512 kernels, emulated by SIMDe on AVX2. Arguments go to pytest."""

import sys

from .scratch import ROOT, build, copy_of, python

FLAGS = "-O1 -mno-avx512f -Wno-psabi"
# The boundary trees have no avx512 module, and take the level below.
LEVELS = ("portable", "avx2", "avx512")

if __name__ == "__main__":
    with copy_of(ROOT) as copy:
        simd = copy / "refknn/fast/_simd"
        # The first such line is in the header's AVX-512 branch.
        header, emulation = simd / "vectors.h", f'"{copy}/tools/avx512.h"'
        header.write_text(header.read_text().replace("<immintrin.h>", emulation, 1))
        for path in list(simd.glob("processor.*")):
            path.unlink()
        (simd / "processor.py").write_text(f"def instruction_sets():\n    return {LEVELS}\n")
        build(copy, REFKNN_FLAGS=FLAGS)
        sys.exit(python(copy, "-m", "pytest", *sys.argv[1:], env={}).returncode)
