-- Every table function. docs/architecture.md follows a query through these steps.
CREATE OR REPLACE TEMP MACRO $function($parameters) AS TABLE
WITH $inputs
${own}run AS MATERIALIZED (
    SELECT _sqlmine_checked(_sqlmine_open(
        _sqlmine_planned(_sqlmine_session()), current_query_id(), '$function', [$options], $names, [$settings]
    )) AS _sqlmine_id
),
$feeds
${own}fed AS (
    SELECT _sqlmine_checked(_sqlmine_finish(_sqlmine_id, $rows_fed)) AS _run, $item_lists AS _item_lists,
           $comparison AS _unless_incomparable, *
    FROM $fed
),
-- DuckDB, not Python, sorts the distinct values and says which are equal: it knows the types and collations.
${own}distinct AS (
    SELECT *, $items AS _known_items, $unsorted
           list_transform(flatten(list_transform(_item_lists, lambda _list: _list['texts'])),
                          lambda _text: try(cast_to_type(_text, _item_type))) AS _listed_items
    FROM ${own}fed
),
${own}graded AS (SELECT *, $graded FROM (SELECT *, $all_items AS _unsorted_item FROM ${own}distinct)),
${own}sorted AS (SELECT *, $sorted FROM ${own}graded),
${own}ready AS (
    SELECT _sqlmine_checked(_sqlmine_prepare(
               _run, typeof(_sorted_item[1]), _item_lists, _listed_items::VARCHAR[], $orders
           )) AS _prepared,
           _sorted_item[1] AS _any_item, _sorted_group[1] AS _any_group, $lent_types _group_type
    FROM ${own}sorted
),
-- The work goes on in the background. Between two waits DuckDB can notice an interrupt.
${own}waited AS (
    FROM (SELECT _sqlmine_checked(_sqlmine_wait(_prepared)) AS _tickets, * FROM range(1000000000000), ${own}ready)
    WHERE _tickets > 0 LIMIT 1
),
-- Each vector of tickets fetches one batch of rows. Scanning a sorted list is parallel, and keeps the order.
-- From here on the other columns only lend their types, so no values of them are carried.
${own}batches AS (
    SELECT unnest($fetch(_any_item, _any_group, _prepared, _ticket)) AS _row, *
    FROM (SELECT unnest(range(_tickets)) AS _ticket, * FROM ${own}waited ORDER BY _ticket ASC)
)
SELECT COLUMNS(lambda _column: _column <> 'NULL') FROM (
    SELECT $group $columns
    FROM ${own}batches
);
