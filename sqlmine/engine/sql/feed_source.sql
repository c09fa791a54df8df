-- Stream the rows into the run. Only their number and their types stay in SQL.
_sqlmine_source_fed AS (
    SELECT count(_sqlmine_checked(CASE
               WHEN _sqlmine_is_grouped THEN _sqlmine_sink(_sqlmine_id, _sqlmine_key, _sqlmine_wire(_sqlmine_item), _sqlmine_wire(_sqlmine_group))
               ELSE _sqlmine_sink(_sqlmine_id, _sqlmine_key, _sqlmine_wire(_sqlmine_item)) END)) AS _source_rows,
           first(cast_to_type(NULL, _sqlmine_item)) AS _item_type,
           first(cast_to_type(NULL, _sqlmine_group)) AS _group_value_type,
           first(_sqlmine_group_type) AS _group_type
    FROM _sqlmine_rows, $run
),
