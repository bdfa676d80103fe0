"""What a study has found, and the files that hand it on. Start at `findings.py`."""
