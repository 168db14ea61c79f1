"""Type inference: convert text columns to numbers, times, Booleans or levels."""
