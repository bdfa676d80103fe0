"""What a map shows, as plain data: its layers of points, their labels, its curves and its caption."""
