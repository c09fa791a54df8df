-- A function of ours reports a failure by returning NULL, so that the message reaches the user without a traceback.
CREATE OR REPLACE TEMP MACRO _sqlmine_checked(_result) AS coalesce(_result, error(_sqlmine_failure(0)));

-- A column of bare NULLs has no type that anything can be cast to, so give it one.
CREATE OR REPLACE TEMP MACRO _sqlmine_typed(_value "NULL") AS NULL::INTEGER, (_value) AS _value;

-- Values travel to Python as integers if they are integers, and otherwise as text, which DuckDB can cast back.
CREATE OR REPLACE TEMP MACRO _sqlmine_wire(_value BIGINT) AS _value, (_value) AS _value::VARCHAR;
CREATE OR REPLACE TEMP MACRO _sqlmine_wire_list(_list BIGINT[]) AS _list, (_list) AS _list::VARCHAR[];

CREATE OR REPLACE TEMP MACRO _sqlmine_send
    (_run, _key, _item, _group "NULL") AS _sqlmine_sink(_run, _key, _sqlmine_wire(_item)),
    (_run, _key, _item, _group) AS _sqlmine_sink(_run, _key, _sqlmine_wire(_item), _sqlmine_wire(_group));

-- A row for each item, and one for a list without any. The commonest scalar types are spared the unnesting.
CREATE OR REPLACE TEMP MACRO _sqlmine_each
    (_picker BIGINT, _items) AS _items,
    (_picker VARCHAR, _items) AS _items,
    (_picker, _items) AS {'item': unnest([_items], max_depth := 2), 'even_if_empty': unnest([true])}['item'];

-- The distinct values of one input. A "type" here is a NULL of that type; the first copy picks the overload.
CREATE OR REPLACE TEMP MACRO _sqlmine_values
    (_picker BIGINT, _type, _run, _input) AS cast_to_type(_sqlmine_checked(_sqlmine_integers(_run, _input)), [_type]),
    (_picker, _type, _run, _input) AS cast_to_type(_sqlmine_checked(_sqlmine_texts(_run, _input)), [_type]);

-- For each value of a sorted list, whether the next one equals it, as under a collation it may.
CREATE OR REPLACE TEMP MACRO _sqlmine_ties(_sorted) AS
    list_transform(list_zip(_sorted, _sorted[2:]), lambda _pair: (_pair[1] = _pair[2] IS TRUE)::TINYINT);

-- Text with the differences removed that its collation ignores.
CREATE OR REPLACE TEMP MACRO _sqlmine_ignores(_text, _one, _other) AS
    CASE WHEN typeof(_text) = 'VARCHAR' THEN cast_to_type(_one, _text) = cast_to_type(_other, _text) END;
CREATE OR REPLACE TEMP MACRO _sqlmine_fold_accents(_text) AS CASE
    WHEN _sqlmine_ignores(_text, 'e', 'é') THEN strip_accents(_text::VARCHAR)
    WHEN _sqlmine_ignores(_text, 'e' || chr(769), 'é') THEN nfc_normalize(_text::VARCHAR)
    ELSE _text::VARCHAR END;
CREATE OR REPLACE TEMP MACRO _sqlmine_fold(_part) AS CASE
    WHEN typeof(_part) <> 'VARCHAR' THEN _part
    WHEN _sqlmine_ignores(_part, 'e', 'E') THEN cast_to_type(lower(_sqlmine_fold_accents(_part)), _part)
    ELSE cast_to_type(_sqlmine_fold_accents(_part), _part) END;

-- What tells baskets apart, exactly: an integer, row number or text as it is, or else the bytes of all parts.
CREATE OR REPLACE TEMP MACRO _sqlmine_basket_key
    (_basket BIGINT, _row, _parts) AS coalesce(_row, _basket),
    (_basket VARCHAR, _row, _parts) AS _parts[1]::VARCHAR,
    (_basket, _row, _parts) AS create_sort_key(_parts, 'ASC NULLS LAST');
CREATE OR REPLACE TEMP MACRO _sqlmine_basket_label
    (_picker BIGINT, _basket, _row) AS coalesce(_row, _picker), (_picker, _basket, _row) AS _basket;

-- An option's items as text, whether it is a list or one item.
CREATE OR REPLACE TEMP MACRO _sqlmine_item_list(_option) AS {
    'type': typeof(_option),
    'texts': CASE WHEN _option IS NULL OR typeof(_option) LIKE '%]' THEN _option::VARCHAR::VARCHAR[] ELSE [_option::VARCHAR] END
};

-- A pattern's item type. A list that was saved as text has none, and takes the type of the data.
CREATE OR REPLACE TEMP MACRO _sqlmine_item_type
    (_list VARCHAR, _data_type) AS _data_type, (_list "NULL"[], _data_type) AS _data_type, (_list, _data_type) AS _list[1];

-- Infinite when only the denominator is 0, and NULL when both are.
CREATE OR REPLACE TEMP MACRO _sqlmine_ratio(_above, _below) AS
    CASE WHEN _below <> 0 THEN _above::DOUBLE / _below WHEN _above > 0 THEN 'infinity'::DOUBLE END;
