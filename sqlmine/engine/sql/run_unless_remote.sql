-- On a cluster: no row if the workers read the source themselves, and then the scan here ends at once.
(SELECT _sqlmine_id FROM _sqlmine_run WHERE 1 = (
    SELECT _answer
    FROM (SELECT _sqlmine_checked(_sqlmine_delegate(
              (FROM _sqlmine_run), (FROM repeat(source, 1))::VARCHAR,
              current_setting('default_collation'), current_setting('TimeZone')
          )) AS _answer FROM range(1000000000000))
    WHERE _answer > 0 LIMIT 1
))
