"""A lazy tensor compiler for the CPU."""
