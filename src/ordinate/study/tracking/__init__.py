"""Following brands or segments through the waves of a tracker. Start at `waves.py`."""
