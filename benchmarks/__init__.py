"""Measurements, each a module to run. docs/benchmarks.md has their figures."""

import pipelines  # noqa: F401 - before NumPy, whose threads it limits
