"""The numerics: tables, mergeable moments, pair sums and eigensolvers. Arrays in, arrays out."""
