-- Items and keys meet as text, so that a file's '1001', 1001 and 1001.0 are all the item 1001.
CREATE OR REPLACE TEMP MACRO _sqlmine_key_text(_value) AS CASE
    WHEN regexp_matches(typeof(_value), '^(FLOAT|DOUBLE|DECIMAL)')
    THEN regexp_replace(_value::VARCHAR, '\.0+$|(\.\d*[1-9])0+$', '\1')
    ELSE _value::VARCHAR END;

-- An itemset, or a sequence of them, with each of _old replaced by the one of _new in its place.
CREATE OR REPLACE TEMP MACRO _sqlmine_replaced(_items, _old, _new) AS
    list_transform(_items, lambda _item: _new[list_position(_old, _item)]);
CREATE OR REPLACE TEMP MACRO _sqlmine_renamed
    (_list VARCHAR[][], _old, _new) AS list_transform(_list, lambda _step: _sqlmine_replaced(_step, _old, _new)),
    (_list, _old, _new) AS _sqlmine_replaced(_list::VARCHAR[], _old, _new);

-- A join finds each list's own few names: a lookup in one large MAP would read all of it for each item.
CREATE OR REPLACE TEMP MACRO _sqlmine_named_list(_list, _lookup) AS (
    SELECT _sqlmine_renamed(replace_type(_list, _any_item, NULL::VARCHAR), _old, _new)
    FROM (
        SELECT first(_item) AS _any_item, list(_item::VARCHAR) AS _old, list(coalesce(_name, _item::VARCHAR)) AS _new
        FROM (SELECT unnest(_list, recursive := true) AS _item)
        LEFT JOIN query_table(_lookup) ON _key = _sqlmine_key_text(_item)
    )
);

-- A list that was saved as text stays text. Its type does not tell its depth, so it is named as a sequence.
CREATE OR REPLACE TEMP MACRO _sqlmine_named
    (_cell VARCHAR, _lookup) AS list_transform(
        [_sqlmine_named_list(if(starts_with(_cell, '[['), _cell, '[' || _cell || ']')::VARCHAR[][], _lookup)],
        lambda _steps: if(starts_with(_cell, '[['), _steps::VARCHAR, _steps[1]::VARCHAR)
    )[1],
    (_cell, _lookup) AS _sqlmine_named_list(_cell, _lookup);

CREATE OR REPLACE TEMP MACRO _sqlmine_unquoted(_column, _argument) AS CASE
    WHEN starts_with(alias(_column), '''') AND ends_with(alias(_column), '''') THEN error(concat(
        _argument, ' is ', alias(_column), ', which SQL takes as a constant: name a column, without single quotes.'
    )) ELSE _column END;
CREATE OR REPLACE TEMP MACRO _sqlmine_only_the_name(_column) AS NULL;

CREATE OR REPLACE TEMP MACRO name_items(results, names, key, name) AS TABLE
WITH _sqlmine_spellings AS (
    SELECT _sqlmine_key_text(_sqlmine_unquoted(key, 'key')) AS _key, _sqlmine_unquoted(name, 'name')::VARCHAR AS _name,
           count(*) AS _rows
    FROM query_table(names) GROUP BY 1, 2
), _sqlmine_lookup AS MATERIALIZED (
    SELECT _key, arg_min(_name, (-_rows, _name)) AS _name FROM _sqlmine_spellings WHERE trim(_name) <> '' GROUP BY _key
)
SELECT * EXCLUDE (_sqlmine_place) FROM (
    -- This side has no rows. It puts the columns in their own order.
    SELECT _sqlmine_only_the_name(COLUMNS(*)) FROM query_table(results) WHERE false
    UNION ALL BY NAME
    SELECT _sqlmine_named(COLUMNS('(?i)^(?:itemset|antecedent|consequent|sequence)$'), '_sqlmine_lookup'),
           COLUMNS(lambda _column: lower(_column) NOT IN ('itemset', 'antecedent', 'consequent', 'sequence'))
    FROM (SELECT *, row_number() OVER () AS _sqlmine_place FROM query_table(results))
)
ORDER BY _sqlmine_place ASC;
