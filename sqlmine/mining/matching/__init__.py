"""Given itemsets and rules against baskets."""
