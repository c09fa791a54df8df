"""Reading input: files as people save them, into tables that can be mined."""

from sqlmine.loading.hints import LAYOUTS, AmbiguousError, Hints
from sqlmine.loading.loader import Loaded, Source, load, open_source

__all__ = ["LAYOUTS", "AmbiguousError", "Hints", "Loaded", "Source", "load", "open_source"]
