"""What people read: summaries, and maps and charts as plain data."""
