"""Valuable itemsets: those whose items earn most in the baskets that hold them all."""
