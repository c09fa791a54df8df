-- Revenue and margin of baskets with and without a combination.
WITH combination AS (
    SELECT ['spaghetti', 'tomato sauce'] AS itemset
), orders AS (
    SELECT order_id, sum(quantity * price) AS revenue, sum(quantity * margin) AS margin
    FROM sales JOIN products ON sku = product
    GROUP BY order_id
)
SELECT m.basket IS NOT NULL AS has_combination, count(*) AS baskets,
       round(avg(revenue), 2) AS average_revenue, round(avg(margin), 2) AS average_margin
FROM orders
LEFT JOIN matching_baskets(combination, sales, order_id, product) m ON m.basket = orders.order_id
GROUP BY has_combination
ORDER BY has_combination DESC;
