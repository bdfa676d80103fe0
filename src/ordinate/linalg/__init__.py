"""The numerics: tables, mergeable moments and eigensolvers. Arrays in, arrays out."""
