"""A study's source as columns with parts to play, and as the records that a model takes. Start at `opening.py`."""
