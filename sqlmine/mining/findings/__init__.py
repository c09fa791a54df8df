"""Findings: the itemsets that stand out most clearly from baskets like theirs."""
