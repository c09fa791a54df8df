"""What a function's declaration holds. docs/architecture.md shows how to write one."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any, Generic, ParamSpec, TypeVar, get_args, get_type_hints

from sqlmine.options import Expression, Option, Role, Source, Value, checked_options, options_of

if TYPE_CHECKING:
    from sqlmine.mining.job import Job, Result

Parameters = ParamSpec("Parameters")
Sort = TypeVar("Sort", bound=Option)

# Besides these, a field may be an INTEGER, BIGINT or DOUBLE.
ITEMS, SEQUENCE, GROUP = "items", "sequence", "group"


@dataclass(frozen=True)
class Columns:
    """A result's columns, as SQL over the *fields* that the job gives.

    `$name` stands for a field, with an INTEGER as BIGINT. `$type_of_name` is a NULL of a carried column's type."""

    fields: Mapping[str, str]
    sql: Mapping[str, str]

    def __or__(self, more: Columns) -> Columns:
        return Columns({**self.fields, **more.fields}, {**self.sql, **more.sql})


def plain_columns(**fields: str) -> Columns:
    """Columns that are their fields."""
    return Columns(fields, {name: f"${name}" for name in fields})


@dataclass(frozen=True)
class Advice:
    """What to tell a user whose result is too large."""

    options: tuple[str, ...] = ()  # such as "top := 1000": each is offered if that option was not given
    otherwise: str = ""
    # Names a threshold that fits. Its second argument runs the job with some options changed, and counts the rows.
    threshold: Callable[[Job, Callable[..., int]], str] | None = None


@dataclass(frozen=True)
class Command:
    """How `sqlmine mine` offers a function: under this kind, printing the rows in this order."""

    kind: str
    order: str
    if_empty: str = "Nothing meets these options. Try a lower --min-support or --min-count."


@dataclass(frozen=True, eq=False)
class Declaration(Generic[Parameters]):
    """A function that is written in SQL, in `engine/sql/scalars.sql`. Its arguments are those of `signature`."""

    name: str
    summary: str
    signature: Callable[Parameters, None]

    @cached_property
    def _parameters(self) -> list[inspect.Parameter]:
        return [each for each in inspect.signature(self.signature).parameters.values() if each.name != "con"]

    @cached_property
    def arguments(self) -> tuple[str, ...]:
        """Those that can be given by position."""
        return tuple(each.name for each in self._parameters if each.kind is each.POSITIONAL_OR_KEYWORD)

    @cached_property
    def declared(self) -> dict[str, Option]:
        """The arguments, and then the options: the keywords of the signature, and those of its TypedDict."""
        typed_dicts = get_args(get_type_hints(self.signature).get("options"))
        return options_of(self.signature) | {
            name: each for own in typed_dicts for name, each in options_of(own).items()
        }

    @cached_property
    def options(self) -> dict[str, Option]:
        return {name: option for name, option in self.declared.items() if name not in self.arguments}

    def all_of(self, sort: type[Sort]) -> dict[str, Sort]:
        return {name: option for name, option in self.declared.items() if isinstance(option, sort)}

    @property
    def usage(self) -> str:
        return f"{self.name}({', '.join([*self.arguments, *(f'{option} := ...' for option in self.options)])})"


@dataclass(frozen=True, eq=False)
class TableFunction(Declaration[Parameters]):
    """A function that runs a job."""

    job: Callable[[Job], Result]
    columns: Columns
    advice: Advice = field(default_factory=Advice)
    command: Command | None = None
    needs_threshold: bool = False  # a call must give one of the options that are thresholds
    reports_baskets: bool = False  # each basket is then a group, named by its key

    @property
    def reads_source(self) -> bool:
        return bool(self.all_of(Source))

    def role(self, role: str) -> str | None:
        """The name of the argument that gives the basket, the item or the group."""
        return next((name for name, option in self.all_of(Role).items() if option.role == role), None)

    def is_optional(self, name: str) -> bool:
        """To SQL. A missing expression is then named in a message of ours."""
        return name in self.options or isinstance(self.declared[name], Expression)

    def checked(self, texts: Mapping[str, str | None]) -> dict[str, Any]:
        thresholds = [name for name, option in self.all_of(Value).items() if option.threshold and self.needs_threshold]
        return checked_options(self.name, self.declared, texts, thresholds)


def table_function(
    signature: Callable[Parameters, None], columns: Columns, **details: Any
) -> Callable[[Callable[[Job], Result]], TableFunction[Parameters]]:
    """Declare the function that the decorated job computes. Its name and summary are the job's."""
    return lambda job: TableFunction(job.__name__, inspect.getdoc(job) or "", signature, job, columns, **details)


def sql_function(signature: Callable[Parameters, None]) -> Declaration[Parameters]:
    return Declaration(signature.__name__, inspect.getdoc(signature) or "", signature)
