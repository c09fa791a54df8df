"""Every function, each as one declaration. The macros, checks, Python twins, command line and help follow from these.

Nothing here imports DuckDB, Arrow or Numba until a job runs, so that `--help` is instant.
"""

from sqlmine.functions import findings, itemsets, names, offers, patterns, rules, scalars, sequences, summaries, values
from sqlmine.functions.declaration import Declaration, TableFunction

FUNCTIONS: dict[str, Declaration] = {
    declared.name: declared
    for family in (findings, itemsets, rules, values, sequences, patterns, offers, names, summaries, scalars)
    for declared in vars(family).values()
    if isinstance(declared, Declaration)
}
TABLE_FUNCTIONS = {name: function for name, function in FUNCTIONS.items() if isinstance(function, TableFunction)}
