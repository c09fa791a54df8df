-- Text and type: of the column arguments as DuckDB parsed them, of per as a column, and of the source's columns.
${own}described AS NOT MATERIALIZED (
    SELECT list([column_name, column_type]) AS _sqlmine_names
    FROM (DESCRIBE SELECT $expressions, $per, * FROM query_table(source))
),
