"""Compiling kernels, and the machine operations that they are written in."""
