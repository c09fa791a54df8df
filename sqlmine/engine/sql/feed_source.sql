-- Stream the rows into the run. Only their number and their types stay in SQL.
${own}source_fed AS (
    SELECT count(*) + count(CASE WHEN $sink IS NULL THEN error(_sqlmine_failure(0)) END) AS _source_rows,
           first(cast_to_type(NULL, _sqlmine_item)) AS _item_type, $types
           first(_sqlmine_group_type) AS _group_type
    FROM (SELECT $sent, * FROM ${own}rows), $run
),
