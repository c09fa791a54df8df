-- The source as rows of basket key, item, group and carried columns. It is named once, so that it is scanned once.
${own}columns AS NOT MATERIALIZED (
    SELECT CASE WHEN typeof($basket) = '"NULL"' AND alias($basket) = 'NULL' THEN row_number() OVER () END AS _sqlmine_row,
           _sqlmine_typed($basket) AS _sqlmine_basket,
           $item AS _sqlmine_items,
           $per AS _sqlmine_per,
           $carried_as
           $per
    FROM query_table(source)
),
${own}parts AS NOT MATERIALIZED (
    SELECT {'_row': _sqlmine_row, '_basket': _sqlmine_basket} AS _sqlmine_kept,
           $group AS _sqlmine_group,
           -- A struct whose one field has the name that the user's expression would have as a column.
           cast_to_type(NULL, struct_pack(*COLUMNS(* EXCLUDE (
               $carried _sqlmine_row, _sqlmine_basket, _sqlmine_items, _sqlmine_per
           )))) AS _sqlmine_group_type,
           _sqlmine_each(_sqlmine_items, _sqlmine_items) AS _sqlmine_item,
           $carried
           unnest({'_sqlmine_part': _sqlmine_basket}, recursive := true)
    FROM ${own}columns WHERE $are_not_null
),
-- Here COLUMNS(...) stands for each part of the basket's key.
${own}rows AS NOT MATERIALIZED (
    SELECT _sqlmine_basket_key(
               _sqlmine_kept._basket, _sqlmine_kept._basket, _sqlmine_kept._row,
               $has_plain_key, $names_baskets
           ) AS _sqlmine_key,
           _sqlmine_typed(_sqlmine_item) AS _sqlmine_item, $carried $more _sqlmine_group, _sqlmine_group_type
    FROM ${own}parts
    WHERE _sqlmine_kept._row IS NOT NULL OR $key_parts IS NOT NULL
),
