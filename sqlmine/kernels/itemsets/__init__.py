"""One kernel for each kind of itemset."""
