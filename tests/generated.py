"""Generated examples are seeded. Set EXAMPLES=50 to try 50 times as many."""

import os

from hypothesis import HealthCheck, settings


def examples(count):
    count *= int(os.environ.get("EXAMPLES", 1))
    return settings(
        max_examples=count, derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck)
    )
