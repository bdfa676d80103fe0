"""Generated examples are seeded. Set EXAMPLES=50 to try 50 times as many."""

import importlib
import os
import pkgutil

from hypothesis import HealthCheck, settings

import ordinate

# Hypothesis also draws the constants of loaded modules, so examples would depend on which tests had run before.
for module in pkgutil.walk_packages(ordinate.__path__, "ordinate."):
    importlib.import_module(module.name)


def examples(count):
    count *= int(os.environ.get("EXAMPLES", 1))
    return settings(
        max_examples=count, derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck)
    )
