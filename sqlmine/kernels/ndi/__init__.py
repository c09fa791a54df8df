"""Kernels for non-derivable itemsets."""
