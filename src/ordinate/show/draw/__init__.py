"""Draws maps and charts, static or interactive."""
