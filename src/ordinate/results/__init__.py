"""What a fit gives back, as plain data: points, summaries, regions and maps."""
