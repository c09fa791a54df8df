"""The depth-first search that the kinds of itemsets share."""
