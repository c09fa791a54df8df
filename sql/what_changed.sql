-- What rose and what fell from the third quarter to the fourth. Orders of other quarters have no target, and are left out.
WITH periods AS (
    SELECT order_id, customer_id, product, CASE quarter(sold_on) WHEN 3 THEN false WHEN 4 THEN true END AS is_later
    FROM sales
), changes AS (
    SELECT 'rose' AS change, itemset, count - target_count AS earlier, target_count AS later, surprise
    FROM contrast_itemsets(periods, order_id, product, is_later, customer := customer_id, top := 20)
    UNION ALL
    SELECT 'fell', itemset, target_count, count - target_count, surprise
    FROM contrast_itemsets(periods, order_id, product, NOT is_later, customer := customer_id, top := 20)
)
SELECT change, itemset, earlier, later, round(surprise, 1) AS surprise
FROM changes ORDER BY changes.surprise DESC, itemset;
