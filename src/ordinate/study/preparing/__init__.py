"""From a table and a plan to an estimator with its data, or to every doubt. Start at `prepare.py`."""
