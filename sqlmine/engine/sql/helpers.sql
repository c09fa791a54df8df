-- A function of ours reports a failure by returning NULL, so that the message reaches the user without a traceback.
CREATE OR REPLACE TEMP MACRO _sqlmine_checked(_result) AS coalesce(_result, error(_sqlmine_failure(0)));

CREATE OR REPLACE TEMP MACRO _sqlmine_enum_values(_selector BOOLEAN, _type) AS enum_range(_type), (_selector, _type) AS NULL::VARCHAR[];

-- The distinct values of one input. A "type" here is a NULL of that type; the first copy picks the overload.
CREATE OR REPLACE TEMP MACRO _sqlmine_values
    (_selector BIGINT, _type, _run, _input) AS cast_to_type(_sqlmine_checked(_sqlmine_integers(_run, _input)), [_type]),
    (_selector, _type, _run, _input) AS cast_to_type(
        _sqlmine_checked(_sqlmine_texts(_run, _input, _sqlmine_enum_values(_sqlmine_if_enum(_type), _type))), [_type]
    );

-- For each value of a sorted list, whether the next one equals it, as under a collation it may.
CREATE OR REPLACE TEMP MACRO _sqlmine_ties(_sorted) AS
    list_transform(list_zip(_sorted, _sorted[2:]), lambda _pair: (_pair[1] = _pair[2] IS TRUE)::TINYINT);

-- An option's items as text, whether it is a list or one item.
CREATE OR REPLACE TEMP MACRO _sqlmine_item_list(_option) AS {
    'type': typeof(_option),
    'texts': CASE WHEN _option IS NULL OR typeof(_option) LIKE '%]' THEN _option::VARCHAR::VARCHAR[] ELSE [_option::VARCHAR] END
};

-- A pattern's item type. A list that was saved as text has none, and takes the type of the data.
CREATE OR REPLACE TEMP MACRO _sqlmine_item_type
    (_list VARCHAR, _data_type) AS _data_type, (_list "NULL"[], _data_type) AS _data_type, (_list, _data_type) AS _list[1];

-- A pattern is an itemset, or else both sides of a rule. A column that the table lacks is a bare NULL.
CREATE OR REPLACE TEMP MACRO _sqlmine_joined_lists
    (_first VARCHAR, _second VARCHAR) AS (_first::VARCHAR[] || _second::VARCHAR[])::VARCHAR, (_first, _second) AS _first || _second;
CREATE OR REPLACE TEMP MACRO _sqlmine_both_sides
    (_selector "NULL", _antecedent, _consequent) AS error(
        'patterns needs a column named itemset, or two named antecedent and consequent: rename them with AS.'
    )::VARCHAR,
    (_selector, _antecedent, _consequent) AS _sqlmine_joined_lists(_antecedent, _consequent);
CREATE OR REPLACE TEMP MACRO _sqlmine_pattern
    (_itemset "NULL", _antecedent, _consequent) AS _sqlmine_both_sides(_antecedent || _consequent, _antecedent, _consequent),
    (_itemset, _antecedent, _consequent) AS _itemset;

-- Infinite when only the denominator is 0, and NULL when both are.
CREATE OR REPLACE TEMP MACRO _sqlmine_ratio(_above, _below) AS
    CASE WHEN _below <> 0 THEN _above::DOUBLE / _below WHEN _above > 0 THEN 'infinity'::DOUBLE END;

-- A sum that comes in units, as a BIGINT, a wide DECIMAL or a DOUBLE, to suit the type of the values that were summed.
CREATE OR REPLACE TEMP MACRO _sqlmine_value
    (_selector HUGEINT, _type, _units, _factor) AS _units,
    (_selector DECIMAL, _type, _units, _factor) AS
        _units * cast_to_type('1e-' || regexp_extract(typeof(_type), ',(\d+)', 1), _type) * _factor::HUGEINT,
    (_selector, _type, _units, _factor) AS _units / _factor;
