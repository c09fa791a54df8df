"""Every function through SQL, Python and the command line, at a usual size and at ten times that."""

from functools import cache, partial
from pathlib import Path

from benchmarks.bench import Bench
from benchmarks.measure import Outcome
from benchmarks.ours import function_for, mining, time_command, time_python, time_sql
from benchmarks.tables import Table, megabytes, rows_of, time_of, verdict

USUAL_BASKETS, MIN_COUNT = 20_000, 150
GROWTH, TARGET = 10, 12  # a fifth over, for noise
METHOD = (
    f"The usual size is {USUAL_BASKETS:,} baskets of journey_categories. The large one is {GROWTH} copies with "
    f"items of their own, so the input, the patterns and the result all grow {GROWTH}x. The target is at most "
    f"{TARGET}x, for time and for peak memory. The command line's time includes starting Python."
)

KINDS = {function_for(kind): kind for kind in ("frequent", "closed", "maximal", "nonderivable", "rules")}
SALES = ["sales", "basket", "item"]
TABLE_FUNCTIONS = {
    **dict.fromkeys(KINDS, SALES),
    "support_profile": SALES,
    "count_itemsets": ["patterns", *SALES],
    "score_rules": ["rules", *SALES],
    "matching_baskets": ["patterns", *SALES],
    "recommend": ["rules", *SALES],
    "expand_itemsets": ["summary"],
    "support_bounds": ["summary", "patterns"],
}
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
        f"growth_{copies}",
        f"""SELECT (copy * {USUAL_BASKETS} + basket)::INTEGER AS basket, (copy * 1000 + item)::INTEGER AS item
            FROM '{bench.sales("journey_categories")}' s, range({copies}) c(copy)
            WHERE s.basket <= {USUAL_BASKETS} ORDER BY ALL""",
    )
    mined = partial(mining, source=f"'{sales}'", min_count=MIN_COUNT)
    queries = {
        "patterns": mined("maximal"),
        "rules": mined("rules", min_confidence=0.5),
        "summary": mined("nonderivable"),
    }
    return {"sales": sales} | {name: bench.mined(f"{name}_{copies}", query) for name, query in queries.items()}


def options_of(function: str) -> dict:
    return {"min_count": MIN_COUNT} if function in KINDS else {}


def query_of(function: str, sources: dict[str, str]) -> str:
    if function in SCALAR_FUNCTIONS:
        return f"SELECT {function}({SCALAR_FUNCTIONS[function]}) AS value FROM rules"
    arguments = [sources.get(name, name) for name in TABLE_FUNCTIONS[function]]
    arguments += [f"{name} := {value}" for name, value in options_of(function).items()]
    return f"FROM {function}({', '.join(arguments)})"


def through_sql(function: str, files: dict[str, Path]) -> Outcome:
    tables = {name: files[name] for name in TABLE_FUNCTIONS.get(function, ["rules"]) if name in files}
    return time_sql(query_of(function, {}), tables, runs=2)


def through_python(function: str, files: dict[str, Path]) -> Outcome:
    arguments = [files.get(name, name) for name in TABLE_FUNCTIONS[function]]
    return time_python(function, arguments, options_of(function), runs=2)


def through_command(function: str, files: dict[str, Path]) -> Outcome:
    output = files["rules"].with_name("output.parquet")
    if function in KINDS:
        arguments = ["mine", KINDS[function], files["sales"], "--basket", "basket", "--item", "item"]
        arguments += ["--min-count", MIN_COUNT, "--output", output]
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
    for function in TABLE_FUNCTIONS | SCALAR_FUNCTIONS:
        for route in ROUTES if function in TABLE_FUNCTIONS else ["SQL"]:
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
    if function == "support_profile" or not usual.finished:
        return ()  # a profile chooses its own thresholds
    shared = function == "nonderivable_itemsets"  # the empty itemset
    return (GROWTH * (usual.answer[0] - shared) + shared,)
