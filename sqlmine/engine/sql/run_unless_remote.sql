-- On a cluster: no row if the workers read the source themselves, and then the scan here ends at once.
(SELECT _sqlmine_id FROM ${own}run WHERE 1 = (
    SELECT _answer
    FROM (SELECT _sqlmine_checked(_sqlmine_delegate(
              (FROM ${own}run), (FROM repeat(source, 1))::VARCHAR, {$settings},
              (SELECT list(lower(function_name)) FROM duckdb_functions()
               WHERE NOT internal AND NOT starts_with(function_name, '_sqlmine'))
          )) AS _answer FROM range(1000000000000))
    WHERE _answer > 0 LIMIT 1
))
