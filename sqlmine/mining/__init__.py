"""The algorithms, over Arrow and NumPy arrays. Nothing here knows DuckDB."""
