"""The one flow from a source and a plan to a finished study, which every front end calls. Start at `flow.py`."""
