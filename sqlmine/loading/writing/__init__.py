"""Typing the columns, accounting for every row, and storing them."""
