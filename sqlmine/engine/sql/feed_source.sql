-- Stream the rows into the run. Only their number and their types stay in SQL.
_sqlmine_source_fed AS (
    SELECT count(*) + count(CASE WHEN _sqlmine_send(_sqlmine_id, _sqlmine_key, _sqlmine_item, _sqlmine_group) IS NULL
                                 THEN error(_sqlmine_failure(0)) END) AS _source_rows,
           first(cast_to_type(NULL, _sqlmine_item)) AS _item_type,
           first(cast_to_type(NULL, _sqlmine_typed(_sqlmine_group))) AS _group_value_type,
           first(_sqlmine_group_type) AS _group_type
    FROM _sqlmine_rows, $run
),
