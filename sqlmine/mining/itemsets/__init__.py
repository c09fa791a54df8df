"""The kinds of itemsets, in memory and out of core."""
