-- The result columns of each shape of batch. A line "-- shape: name" starts one.

-- shape: itemsets
_sqlmine_itemset(_row['itemset'], _done) AS itemset,
len(_row['itemset']) AS size,
_row['count']::BIGINT AS count,
_row['count'] / nullif(_row['baskets'], 0) AS support

-- shape: summary
$itemsets,
_row['lower_bound']::BIGINT AS lower_bound,
_row['upper_bound']::BIGINT AS upper_bound,
_row['min_count']::BIGINT AS min_count,
_row['summary_rows']::BIGINT AS summary_rows

-- shape: rules
_sqlmine_itemset(_row['antecedent'], _done) AS antecedent,
_sqlmine_itemset(_row['consequent'], _done) AS consequent,
$n AS count,
$n / nullif($all, 0) AS support,
$n / nullif($a, 0) AS confidence,
$n * $all / nullif($a * $c, 0) AS lift,
($n * $all - $a * $c) / nullif($all * $all, 0) AS leverage,
_sqlmine_ratio($a * ($all - $c), $all * ($a - $n)) AS conviction,
$a AS antecedent_count,
$c AS consequent_count,
$all AS baskets

-- shape: matches
_sqlmine_itemset(_row['itemset'], _done) AS itemset,
_done._groups[_row['group'] + 1] AS basket

-- shape: recommendations
_done._groups[_row['group'] + 1] AS basket,
_sqlmine_itemset(_row['consequent'], _done)[1] AS item,
_row['rank']::BIGINT AS rank,
_row['confidence'] AS confidence,
_row['lift'] AS lift,
_sqlmine_itemset(_row['antecedent'], _done) AS antecedent

-- shape: bounds
_sqlmine_itemset(_row['itemset'], _done) AS itemset,
_row['lower_bound']::BIGINT AS lower_bound,
_row['upper_bound']::BIGINT AS upper_bound

-- shape: profile
_row['min_support'] AS min_support,
_row['min_count']::BIGINT AS min_count,
_row['itemsets']::BIGINT AS itemsets
