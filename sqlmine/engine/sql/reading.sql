-- The macros that turn a source into rows for Python. A cluster's workers use them too.
-- A typed parameter casts its argument, so a `_selector` is a second copy that only picks the overload.

-- A column of bare NULLs has no type that anything can be cast to, so give it one.
CREATE OR REPLACE TEMP MACRO _sqlmine_typed(_value "NULL") AS NULL::INTEGER, (_value) AS _value;

-- No overload can ask for any ENUM, so this makes a selector: a BOOLEAN for an ENUM, and a DATE for all else.
CREATE OR REPLACE TEMP MACRO _sqlmine_if_enum(_value) AS
    {'enum': true, 'other': NULL::DATE}[CASE WHEN typeof(_value) LIKE 'ENUM(%)' THEN 'enum' ELSE 'other' END];

-- Integers travel to Python as they are, an ENUM's values as their positions, and others as text, which DuckDB can cast back.
CREATE OR REPLACE TEMP MACRO _sqlmine_position_or_text
    (_selector BOOLEAN, _value) AS enum_code(_value)::BIGINT, (_selector, _value) AS _value::VARCHAR;
CREATE OR REPLACE TEMP MACRO _sqlmine_integer_or_text
    (_value BIGINT) AS _value, (_value) AS _sqlmine_position_or_text(_sqlmine_if_enum(_value), _value);
-- Beside an overload for BIGINT, one for a bare NULL would never be picked.
CREATE OR REPLACE TEMP MACRO _sqlmine_sendable(_value "NULL") AS NULL, (_value) AS _sqlmine_integer_or_text(_value);
CREATE OR REPLACE TEMP MACRO _sqlmine_sendable_list(_list BIGINT[]) AS _list, (_list) AS _list::VARCHAR[];

-- Whether an argument was given: one that was left out is a bare NULL.
CREATE OR REPLACE TEMP MACRO _sqlmine_is_given(_value) AS typeof(_value) <> '"NULL"';

-- Unnesting a struct would fail as the query is bound. So one passes as text, and `open` then refuses it by name.
CREATE OR REPLACE TEMP MACRO _sqlmine_unless_struct(_item) AS cast_to_type(_item, {'text': '', 'itself': _item}[
    CASE WHEN typeof(_item) LIKE 'STRUCT(%)' OR typeof(_item) LIKE 'TUPLE(%)' THEN 'text' ELSE 'itself' END
]);

-- A row for each item, and one for a list without any. The commonest scalar types are spared the unnesting.
CREATE OR REPLACE TEMP MACRO _sqlmine_each
    (_selector BIGINT, _items) AS _items,
    (_selector VARCHAR, _items) AS _items,
    (_selector, _items) AS {
        'item': unnest([_sqlmine_unless_struct(_items)], max_depth := 2), 'even_if_empty': unnest([true])
    }['item'];

-- Whether values of this type and collation are equal only if their bytes are.
CREATE OR REPLACE TEMP MACRO _sqlmine_is_plain(_selector BIGINT, _part) AS true, (_selector, _part) AS CASE
    WHEN typeof(_part) <> 'VARCHAR' THEN NOT (contains(typeof(_part), 'INTERVAL') OR contains(typeof(_part), 'VARCHAR'))
    ELSE cast_to_type('é', _part) NOT IN (cast_to_type('É', _part), cast_to_type('e', _part), cast_to_type('e' || chr(769), _part))
    END;

-- What tells baskets apart, exactly. A plain integer or text does so itself, and other plain values by their bytes, or by
-- their text if a message may have to name one. DuckDB numbers the rest; the optimizer drops that sort if it is not needed.
CREATE OR REPLACE TEMP MACRO _sqlmine_basket_key
    (_selector BIGINT, _basket, _row, _is_plain, _is_named) AS coalesce(_row, _selector),
    (_selector VARCHAR, _basket, _row, _is_plain, _is_named) AS
        CASE WHEN _is_plain THEN _selector ELSE chr(1) || dense_rank() OVER (ORDER BY _basket) END,
    (_selector, _basket, _row, _is_plain, _is_named) AS CASE
        WHEN NOT _is_plain THEN create_sort_key(dense_rank() OVER (ORDER BY _basket), 'ASC NULLS LAST')
        WHEN _is_named AND NOT regexp_matches(typeof(_basket), 'FLOAT|DOUBLE|UNION') THEN encode(_basket::VARCHAR)
        ELSE create_sort_key(_basket, 'ASC NULLS LAST', '', 'ASC NULLS LAST') END;  -- the text makes a short key a BLOB too
CREATE OR REPLACE TEMP MACRO _sqlmine_basket_label
    (_selector BIGINT, _basket, _row) AS coalesce(_row, _selector), (_selector, _basket, _row) AS _basket;
