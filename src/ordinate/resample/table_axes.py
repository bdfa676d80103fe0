"""The name under which constraint_tests.py knows `padded`."""

from ordinate.linalg.eigen import padded as padded
