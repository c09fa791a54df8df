-- Hand the run a table of patterns, rules or summary rows.
_sqlmine_${input}_fed AS (
    SELECT count(_sqlmine_checked(_sqlmine_keep(_sqlmine_id, '$input', struct_pack($fields)))) AS _${input}_rows,
           first(cast_to_type(NULL, _sqlmine_first)) AS _${input}_list
    FROM _sqlmine_${input}_table, _sqlmine_run
    WHERE $are_given
),
