-- Hand the run a table of patterns, rules or summary rows. A name means a stand-in only if the table has no such column.
${own}${input}_table AS NOT MATERIALIZED (
    SELECT $stand_ins coalesce($lists) AS _sqlmine_first, $picked FROM query_table($input)
),
${own}${input}_fed AS (
    SELECT count(_sqlmine_checked(_sqlmine_keep(_sqlmine_id, '$input', struct_pack($fields)))) AS _${input}_rows,
           first(cast_to_type(NULL, _sqlmine_first)) AS _${input}_list
    FROM ${own}${input}_table, ${own}run
    WHERE $are_given
),
