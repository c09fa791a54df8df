"""The DuckDB side: macros, and the functions that they call."""
