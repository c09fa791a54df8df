"""Every function through SQL, Python and the command line, at a usual size and at ten times that."""

from functools import cache, partial
from pathlib import Path

from benchmarks.bench import Bench
from benchmarks.measure import Outcome
from benchmarks.ours import mining, time_command, time_python, time_sql
from benchmarks.tables import Table, megabytes, rows_of, time_of, verdict
from sqlmine.functions import FUNCTIONS, TABLE_FUNCTIONS

USUAL_BASKETS, CUSTOMERS, MIN_COUNT = 60_000, 15_000, 10
GROWTH, TARGET = 10, 12  # a fifth over, for noise
METHOD = (
    f"The usual size is {USUAL_BASKETS:,} baskets of fruithut, with names for items, and made-up customers, days and "
    f"values. The large one is {GROWTH} copies with items of their own, so the input, the patterns and the result all "
    f"grow {GROWTH}x. The target is at most {TARGET}x, for time and for peak memory. The command line's time includes "
    "starting Python."
)

ARGUMENTS = {name: list(function.arguments) for name, function in TABLE_FUNCTIONS.items()}
ARGUMENTS["name_items"] = ["rules", "names", "key", "name"]
OPTIONS = {name: {"min_count": MIN_COUNT} for name, function in TABLE_FUNCTIONS.items() if function.needs_threshold}
OPTIONS["valuable_itemsets"] = {"min_value": 50 * MIN_COUNT}
OPTIONS["frequent_sequences"] = OPTIONS["sequential_rules"] = {"min_count": 3 * MIN_COUNT}
# These choose their own thresholds, keep the best rows of the whole table, or look at how many baskets it has.
NOT_TENFOLD = {"support_profile", "strongest_associations", "contrast_itemsets", "also_bought"}
COUNTS = "count, antecedent_count, consequent_count, baskets"
TWO_SETS = "[antecedent, consequent], [antecedent[2:], list_concat(consequent, antecedent[:1])]"
SCALAR_FUNCTIONS = {
    "rule_measures": COUNTS,
    "fisher_p": COUNTS,
    "sub_belongs": "antecedent[2:], [consequent, antecedent]",
    **dict.fromkeys(["sub_contains", "sub_intersection", "sub_union"], TWO_SETS),
}


def make_files(bench: Bench, copies: int) -> dict[str, Path]:
    sales = bench.parquet(
        f"growth_fruithut_{copies}",
        f"""SELECT copy * {USUAL_BASKETS} + basket_id AS basket, item || ' ' || copy AS item,
                   copy * {CUSTOMERS} + basket_id % {CUSTOMERS} AS customer, item_id % 7 + 1 AS value,
                   DATE '2024-01-01' + basket_id // 200 AS time, basket_id > {USUAL_BASKETS * 3 // 4} AS target
            FROM '{bench.data / "business" / "fruithut.parquet"}', range({copies}) c(copy)
            WHERE basket_id <= {USUAL_BASKETS} ORDER BY ALL""",
    )
    mined = partial(mining, source=f"'{sales}'")
    queries = {
        "patterns": mined("maximal", min_count=MIN_COUNT),
        "rules": mined("rules", min_count=MIN_COUNT, min_confidence=0.1),
        "summary": mined("nonderivable", min_count=MIN_COUNT),
        "names": f"SELECT DISTINCT item AS key, upper(item) AS name FROM '{sales}'",
    }
    return {"source": sales} | {name: bench.mined(f"{name}_{copies}", query) for name, query in queries.items()}


def query_of(function: str, sources: dict[str, str]) -> str:
    if function in SCALAR_FUNCTIONS:
        return f"SELECT {function}({SCALAR_FUNCTIONS[function]}) AS value FROM rules"
    arguments = [sources.get(name, name) for name in ARGUMENTS[function]]
    arguments += [f"{name} := {value}" for name, value in OPTIONS.get(function, {}).items()]
    return f"FROM {function}({', '.join(arguments)})"


def through_sql(function: str, files: dict[str, Path]) -> Outcome:
    tables = {name: files[name] for name in ARGUMENTS.get(function, ["rules"]) if name in files}
    return time_sql(query_of(function, {}), tables, runs=2)


def through_python(function: str, files: dict[str, Path]) -> Outcome:
    arguments = [files.get(name, name) for name in ARGUMENTS[function]]
    return time_python(function, arguments, OPTIONS.get(function, {}), runs=2)


def through_command(function: str, files: dict[str, Path]) -> Outcome:
    output = files["rules"].with_name("output.parquet")
    if command := getattr(FUNCTIONS[function], "command", None):
        flags = {name: name for name in ARGUMENTS[function][1:]} | OPTIONS.get(function, {}) | {"output": output}
        arguments = ["mine", command.kind, files["source"]]
        arguments += [f"--{name.replace('_', '-')}={value}" for name, value in flags.items()]
    else:
        query = query_of(function, {name: f"'{path}'" for name, path in files.items()})
        arguments = ["sql", f"COPY ({query}) TO '{output}'"]
    return time_command(arguments, output, runs=1)  # SQL has warmed the kernel cache


ROUTES = {"SQL": through_sql, "Python": through_python, "command line": through_command}


def growth_of(usual: float, large: float) -> str:
    return f"{large / usual:.1f}x {verdict(large <= TARGET * usual)}"


def run(bench: Bench) -> None:
    columns = ["Function", "Rows", "Usual", "Large", "Growth", "Usual peak", "Large peak", "Growth", "Answer"]
    table, files = Table("Growth", columns, METHOD), cache(partial(make_files, bench))
    for function in ARGUMENTS | SCALAR_FUNCTIONS:
        for route in ROUTES if function in ARGUMENTS else ["SQL"]:
            if not bench.wants(name := f"{function}, {route}"):
                continue
            usual, large = (ROUTES[route](function, files(copies)) for copies in (1, GROWTH))
            answer = bench.check(name, large if usual.finished else usual, [], expected_rows(function, usual))
            finished = usual.finished and large.finished
            table.add(
                *(name, rows_of(large), time_of(usual), time_of(large)),
                growth_of(usual.seconds, large.seconds) if finished else "-",
                *(megabytes(usual.peak_memory), megabytes(large.peak_memory)),
                growth_of(usual.peak_memory, large.peak_memory) if finished else "-",
                answer,
            )


def expected_rows(function: str, usual: Outcome) -> tuple:
    """The copies share no item, so each has the usual size's rows."""
    if function in NOT_TENFOLD or not usual.finished:
        return ()
    shared = function == "nonderivable_itemsets"  # the empty itemset
    return (GROWTH * (usual.answer[0] - shared) + shared,)
