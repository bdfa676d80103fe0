"""From sums to axes, and the frozen result that every method gives."""
