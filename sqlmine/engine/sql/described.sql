-- Text and type: of the arguments as DuckDB parsed them, of per as a column, and of the source's columns.
_sqlmine_described AS NOT MATERIALIZED (
    SELECT list([column_name, column_type]) AS _sqlmine_names
    FROM (DESCRIBE SELECT row(basket, 1), row(item, 2), row($per, 3), $per, * FROM query_table(source))
),
