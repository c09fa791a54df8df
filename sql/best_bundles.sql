-- The bundles that bring in most revenue, among those that at least 20 orders hold.
WITH lines AS (
    SELECT order_id, product, quantity * price AS revenue
    FROM sales JOIN products ON sku = product
)
SELECT itemset, value AS revenue, count AS orders, round(value / count, 2) AS revenue_per_order
FROM valuable_itemsets(lines, order_id, product, revenue, top := 10, min_size := 2, min_count := 20);
