-- The text of the arguments, as DuckDB parsed them, the name that per has as a column, and the source's columns.
_sqlmine_described AS NOT MATERIALIZED (
    SELECT list(column_name) AS _sqlmine_names
    FROM (DESCRIBE SELECT row(basket, 1), row(item, 2), row($per, 3), $per, * FROM query_table(source))
),
