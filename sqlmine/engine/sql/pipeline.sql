-- Every table function. docs/architecture.md follows a query through these steps.
CREATE OR REPLACE TEMP MACRO $function($parameters) AS TABLE
WITH $inputs
_sqlmine_run AS MATERIALIZED (
    SELECT _sqlmine_checked(_sqlmine_open(
        _sqlmine_planned(_sqlmine_session()), current_query_id(), '$function', $options, $names,
        current_setting('threads'), current_setting('memory_limit'), current_setting('temp_directory')
    )) AS _sqlmine_id
),
$feeds
_sqlmine_fed AS (
    SELECT _sqlmine_checked(_sqlmine_finish(_sqlmine_id, $rows_fed)) AS _run, $item_lists AS _item_lists,
           $comparison AS _unless_incomparable, *
    FROM $fed
),
-- DuckDB, not Python, sorts the distinct values and says which are equal: it knows the types and collations.
_sqlmine_distinct AS (
    SELECT _run, _item_lists, _group_type, _item_type, $items AS _known_items,
           list_transform(flatten(list_transform(_item_lists, lambda _list: _list['texts'])),
                          lambda _text: try(cast_to_type(_text, _item_type))) AS _listed_items,
           _sqlmine_values(_group_value_type, _group_value_type, _run, 'groups') AS _unsorted_groups
    FROM _sqlmine_fed
),
_sqlmine_graded AS (
    SELECT *, list_grade_up(_unsorted_items, 'ASC', 'NULLS LAST') AS _item_order,
           list_grade_up(_unsorted_groups, 'ASC', 'NULLS LAST') AS _group_order
    FROM (SELECT *, $all_items AS _unsorted_items FROM _sqlmine_distinct)
),
_sqlmine_sorted AS (
    SELECT *, list_select(_unsorted_items, _item_order) AS _items, list_select(_unsorted_groups, _group_order) AS _groups
    FROM _sqlmine_graded
),
_sqlmine_ready AS (
    SELECT _sqlmine_checked(_sqlmine_prepare(
               _run, _item_order, _sqlmine_ties(_items), _group_order, _sqlmine_ties(_groups),
               typeof(_items[1]), _item_lists, _listed_items::VARCHAR[]
           )) AS _prepared,
           _items[1] AS _any_item, _groups[1] AS _any_group, _group_type
    FROM _sqlmine_sorted
),
-- The work goes on in the background. Between two waits DuckDB can notice an interrupt. "hold" changes nothing:
-- it lets Python see whether the query is still there.
_sqlmine_waited AS (
    FROM (SELECT _sqlmine_hold(_prepared, _sqlmine_checked(_sqlmine_wait(_prepared))) AS _slots, *
          FROM range(1000000000000), _sqlmine_ready)
    WHERE _sqlmine_hold(_prepared, _slots) > 0 LIMIT 1
),
-- Each vector of slots fetches one batch of rows. Scanning a sorted list is parallel, and keeps the order.
-- From here on the other columns only lend their types, so no values of them are carried.
_sqlmine_batches AS (
    SELECT unnest(_sqlmine_${shape}_batch(_any_item, _any_group, _prepared, _slot)) AS _row, *
    FROM (SELECT unnest(range(_slots)) AS _slot, * FROM _sqlmine_waited ORDER BY _slot ASC)
)
SELECT COLUMNS(lambda _column: _column <> 'NULL') FROM (
    SELECT $group $columns
    FROM _sqlmine_batches
);
