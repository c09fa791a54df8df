"""The search for valuable itemsets."""
