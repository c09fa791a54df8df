-- The result columns of each shape of batch. A line "-- shape: name" starts one.

-- shape: itemsets
cast_to_type(_row['itemset'], [_any_item]) AS itemset,
len(_row['itemset']) AS size,
_row['count']::BIGINT AS count,
_row['count']::DOUBLE / nullif(_row['baskets'], 0) AS support

-- shape: summary
$itemsets,
_row['lower_bound']::BIGINT AS lower_bound,
_row['upper_bound']::BIGINT AS upper_bound,
_row['min_count']::BIGINT AS min_count,
_row['summary_rows']::BIGINT AS summary_rows

-- shape: rules
cast_to_type(_row['antecedent'], [_any_item]) AS antecedent,
cast_to_type(_row['consequent'], [_any_item]) AS consequent,
$n AS count,
$n::DOUBLE / nullif($all, 0) AS support,
$n::DOUBLE / nullif($a, 0) AS confidence,
($n * $all)::DOUBLE / nullif($a * $c, 0) AS lift,
($n * $all - $a * $c)::DOUBLE / nullif($all * $all, 0) AS leverage,
_sqlmine_ratio($a * ($all - $c), $all * ($a - $n)) AS conviction,
$a AS antecedent_count,
$c AS consequent_count,
$all AS baskets

-- shape: matches
cast_to_type(_row['itemset'], [_any_item]) AS itemset,
cast_to_type(_row['group'], _any_group) AS basket

-- shape: recommendations
cast_to_type(_row['group'], _any_group) AS basket,
cast_to_type(_row['consequent'], [_any_item])[1] AS item,
_row['rank']::BIGINT AS rank,
_row['confidence'] AS confidence,
_row['lift'] AS lift,
cast_to_type(_row['antecedent'], [_any_item]) AS antecedent

-- shape: bounds
cast_to_type(_row['itemset'], [_any_item]) AS itemset,
_row['lower_bound']::BIGINT AS lower_bound,
_row['upper_bound']::BIGINT AS upper_bound

-- shape: profile
_row['min_support'] AS min_support,
_row['min_count']::BIGINT AS min_count,
_row['itemsets']::BIGINT AS itemsets
