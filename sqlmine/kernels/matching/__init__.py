"""Kernels that hold given itemsets against baskets."""
