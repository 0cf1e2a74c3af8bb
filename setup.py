"""Compiles the hot modules where there is a C compiler. Without one, the same files run as Python."""

import os
import runpy
import sys
from pathlib import Path

from Cython.Build import cythonize
from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext

compiled = runpy.run_path("robots/system/compiled.py")
# Annotations are for mypy. Cython would enforce them, and the two forms would then differ.
DIRECTIVES = {"language_level": 3, "annotation_typing": False, "auto_pickle": False}
# Debugging symbols would double the time of the build.
FLAGS = [] if sys.platform == "win32" else ["-O2", "-g0"]


class BuildIfPossible(build_ext):
    def run(self) -> None:
        self.parallel = os.cpu_count()
        stamp = Path(self.get_ext_fullpath("robots.stamp")).with_name(compiled["STAMP"])
        stamp.unlink(missing_ok=True)
        try:
            super().run()
        except Exception as error:
            self.warn(f"Sparring will run as pure Python: {error}")
        else:
            stamp.write_text(compiled["checksum"]())

    def build_extensions(self) -> None:
        # Cython's workers are forked, which only Linux does safely.
        workers = self.parallel if sys.platform == "linux" else 0
        in_c = cythonize(
            self.extensions,
            nthreads=workers,
            build_dir="build/cython",
            compiler_directives=DIRECTIVES,
            quiet=True,
        )
        for module, translated in zip(self.extensions, in_c, strict=True):
            module.sources = translated.sources
        super().build_extensions()


setup(
    ext_modules=[
        Extension(name, [os.path.relpath(source)], extra_compile_args=FLAGS)
        for name, source in compiled["sources"]().items()
    ],
    cmdclass={"build_ext": BuildIfPossible},
)
