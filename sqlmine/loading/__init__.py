"""Files as people save them, into tables that can be mined.

`formats` turns bytes into a grid of cells, `layouts` decides what is a basket, and `writing` types and stores rows."""

from sqlmine.loading.hints import AmbiguousError, Hints
from sqlmine.loading.loader import Loaded, Source, load, open_source, open_table

__all__ = ["AmbiguousError", "Hints", "Loaded", "Source", "load", "open_source", "open_table"]
