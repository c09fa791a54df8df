"""Kernels that turn rows into baskets and SIS, and index itemsets."""
