-- The source as rows of basket key, item and group. It is named once, so that any source is scanned once.
_sqlmine_columns AS NOT MATERIALIZED (
    SELECT CASE WHEN typeof(basket) = '"NULL"' AND alias(basket) = 'NULL' THEN row_number() OVER () END AS _sqlmine_row,
           _sqlmine_typed(basket) AS _sqlmine_basket,
           item AS _sqlmine_items,
           $per AS _sqlmine_per,
           $per
    FROM query_table(source)
),
_sqlmine_parts AS NOT MATERIALIZED (
    SELECT {'_row': _sqlmine_row, '_basket': _sqlmine_basket} AS _sqlmine_kept,
           $group AS _sqlmine_group,
           -- A struct whose one field has the name that the user's expression would have as a column.
           cast_to_type(NULL, struct_pack(*COLUMNS(* EXCLUDE (
               _sqlmine_row, _sqlmine_basket, _sqlmine_items, _sqlmine_per
           )))) AS _sqlmine_group_type,
           _sqlmine_each(_sqlmine_items, _sqlmine_items) AS _sqlmine_item,
           unnest({'_sqlmine_part': _sqlmine_basket}, recursive := true)
    FROM _sqlmine_columns
),
_sqlmine_rows AS NOT MATERIALIZED (
    SELECT _sqlmine_basket_key(_sqlmine_kept._basket, _sqlmine_kept._row, row(UNPACK(_sqlmine_fold(COLUMNS(* EXCLUDE (
               _sqlmine_kept, _sqlmine_group, _sqlmine_group_type, _sqlmine_item
           )))))) AS _sqlmine_key,
           _sqlmine_typed(_sqlmine_item) AS _sqlmine_item, _sqlmine_group, _sqlmine_group_type
    FROM _sqlmine_parts
    WHERE _sqlmine_kept._row IS NOT NULL OR COLUMNS(* EXCLUDE (
        _sqlmine_kept, _sqlmine_group, _sqlmine_group_type, _sqlmine_item
    )) IS NOT NULL
),
