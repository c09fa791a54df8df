"""Kernels for association rules."""
