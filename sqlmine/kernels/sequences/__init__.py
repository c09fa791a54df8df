"""Sequential patterns: customers' histories, and the search over them."""
