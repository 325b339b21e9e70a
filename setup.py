"""Builds the Cython kernels. SAMELAW_CHECKED=1 turns their bounds checks on."""

import os
from pathlib import Path

from Cython.Build import cythonize
from setuptools import Extension, find_packages, setup

CHECKED = os.environ.get("SAMELAW_CHECKED") == "1"
# No fused multiply-add, so that a key gives the same scenes on x86-64 and on Arm.
FLAGS = ["-O3", "-fno-math-errno", "-fno-trapping-math", "-ffp-contract=off"]
FLAGS += [] if CHECKED else ["-g0"]  # Debugging symbols only slow an installation down.

setup(
    package_dir={"": "src", "samelaw.conf": "conf"},
    packages=[*find_packages("src"), "samelaw.conf"],
    ext_modules=cythonize(
        [
            Extension(f"samelaw._ext.{source.stem}", [source.as_posix()], extra_compile_args=FLAGS)
            for source in sorted(Path("src/samelaw/_ext").glob("*.pyx"))
        ],
        build_dir="build/checked" if CHECKED else "build/fast",
        include_path=["src"],
        compiler_directives={
            "language_level": 3,
            "boundscheck": CHECKED,
            "initializedcheck": CHECKED,
            "wraparound": False,
            "cdivision": True,
        },
    ),
)
