"""Numba kernels: arrays in, arrays out. Importing one compiles it, so import them late."""
