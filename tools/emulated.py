"""Run the tests on the avx512 kernels, emulated by SIMDe on AVX2. Arguments go to pytest."""

import sys

from .scratch import ROOT, build, copy_of, python

FLAGS = "-O1 -mno-avx512f -Wno-psabi"

if __name__ == "__main__":
    with copy_of(ROOT) as copy:
        search = copy / "refknn/fast/_simd"
        # The first such line is in the header's AVX-512 branch.
        header, emulation = search / "vectors.h", f'"{copy}/tools/avx512.h"'
        header.write_text(header.read_text().replace("<immintrin.h>", emulation, 1))
        for path in list(search.glob("processor.*")):
            path.unlink()
        (search / "processor.py").write_text("def instruction_sets():\n    return ('avx512',)\n")
        build(copy, REFKNN_FLAGS=FLAGS)
        sys.exit(python(copy, "-m", "pytest", *sys.argv[1:], env={}).returncode)
