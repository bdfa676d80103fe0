"""What on a map can be trusted: resampling and cross-validation."""
