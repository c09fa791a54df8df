"""Itemset and association rule mining inside DuckDB."""
