"""Driving the depth-first search over SIS."""
