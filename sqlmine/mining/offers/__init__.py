"""The best partners of each item, and the best offers for each basket."""
