"""The branch-and-bound search for findings, and their scores. docs/findings.md explains the bounds."""
