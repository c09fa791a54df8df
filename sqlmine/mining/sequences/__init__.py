"""Sequential patterns and rules: what customers do next."""
