-- Mao and Liu's suboperators on sets of itemsets.
CREATE OR REPLACE TEMP MACRO sub_belongs(itemset, sets) AS
    len(list_filter(sets, lambda _member: list_has_all(_member, itemset))) > 0 AND itemset IS NOT NULL;

CREATE OR REPLACE TEMP MACRO sub_contains(outer_sets, inner_sets) AS
    len(list_filter(inner_sets, lambda _inner: NOT sub_belongs(_inner, outer_sets))) = 0 AND outer_sets IS NOT NULL;

-- The lambda over a list of one gives the cleaned sets a name, so that they are computed once.
CREATE OR REPLACE TEMP MACRO _sqlmine_maximal_members(_sets) AS list_transform(
    [list_distinct(list_transform(_sets, lambda _set: list_sort(list_distinct(_set), 'ASC')))],
    lambda _all: list_sort(list_filter(
        _all, lambda _one: len(_one) > 0 AND len(list_filter(_all, lambda _other: list_has_all(_other, _one))) = 1
    ), 'ASC')
)[1];

CREATE OR REPLACE TEMP MACRO sub_intersection(a, b) AS _sqlmine_maximal_members(
    flatten(list_transform(a, lambda _left: list_transform(b, lambda _right: list_intersect(_left, _right))))
);

CREATE OR REPLACE TEMP MACRO sub_union(a, b) AS _sqlmine_maximal_members(a || b);

-- _n, _a and _c count both sides, the antecedent and the consequent, among _all baskets.
CREATE OR REPLACE TEMP MACRO _sqlmine_measures(_n, _a, _c, _all) AS {
    'jaccard': _sqlmine_ratio(_n, _a + _c - _n),
    'cosine': _sqlmine_ratio(_n, sqrt(_a * _c)),
    'kulczynski': (_sqlmine_ratio(_n, _a) + _sqlmine_ratio(_n, _c)) / 2,
    'imbalance': _sqlmine_ratio(abs(_a - _c), _a + _c - _n),
    'zhang': _sqlmine_ratio(_n * _all - _a * _c, greatest(_n * (_all - _a), _a * (_c - _n))),
    'certainty': _sqlmine_ratio(_n * _all - _a * _c, _a * (_all - _c)),
    'odds_ratio': _sqlmine_ratio(_n * (_all - _a - _c + _n), (_a - _n) * (_c - _n)),
    'phi': _sqlmine_ratio(_n * _all - _a * _c, sqrt(_a * _c * (_all - _a) * (_all - _c))),
    'chi_squared': _sqlmine_ratio(_all * pow(_n * _all - _a * _c, 2), _a * _c * (_all - _a) * (_all - _c))
};

CREATE OR REPLACE TEMP MACRO _sqlmine_possible(_n, _a, _c, _all) AS CASE
    WHEN _n < 0 OR _n > _a OR _n > _c OR _a::DOUBLE + _c - _n > _all THEN error(concat(
        'No baskets have the counts ', _n, ', ', _a, ', ', _c, ', ', _all,
        ': pass count, antecedent_count, consequent_count and baskets, in that order.'
    ))
    ELSE _n END;

CREATE OR REPLACE TEMP MACRO rule_measures(count, antecedent_count, consequent_count, baskets) AS CASE
    WHEN _sqlmine_possible(count, antecedent_count, consequent_count, baskets) IS NOT NULL
    THEN _sqlmine_measures(count::DOUBLE, antecedent_count::DOUBLE, consequent_count::DOUBLE, baskets::DOUBLE) END;

CREATE OR REPLACE TEMP MACRO fisher_log_p(count, antecedent_count, consequent_count, baskets) AS _sqlmine_fisher(
    _sqlmine_possible(count, antecedent_count, consequent_count, baskets)::BIGINT,
    antecedent_count::BIGINT, consequent_count::BIGINT, baskets::BIGINT
);

CREATE OR REPLACE TEMP MACRO fisher_p(count, antecedent_count, consequent_count, baskets) AS
    exp(fisher_log_p(count, antecedent_count, consequent_count, baskets));

CREATE OR REPLACE TEMP MACRO sqlmine_last_run() AS TABLE SELECT unnest(_sqlmine_facts(_sqlmine_session()), recursive := true);
