-- Popular items that are never bought together: likely substitutes.
WITH popular AS (
    FROM frequent_itemsets(sales, order_id, product, min_support := 0.05, max_size := 1)
), candidates AS (
    SELECT a.itemset || b.itemset AS itemset, round(a.count * b.support) AS expected_by_chance
    FROM popular a JOIN popular b ON a.itemset < b.itemset
)
SELECT itemset, expected_by_chance
FROM count_itemsets(candidates, sales, order_id, product) JOIN candidates USING (itemset)
WHERE count = 0
ORDER BY expected_by_chance DESC;
