"""What each slide of a study says."""
