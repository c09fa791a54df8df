"""From rows to baskets and partitions, and tables of itemsets."""
