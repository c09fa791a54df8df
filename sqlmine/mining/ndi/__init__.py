"""Non-derivable itemsets, and what follows from a summary of them."""
