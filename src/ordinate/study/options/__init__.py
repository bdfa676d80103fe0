"""What a study can be asked, and the ways to write that down or change it. Start at `plan.py`."""
