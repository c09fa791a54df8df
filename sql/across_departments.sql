-- Findings whose products all come from different categories: the links that no shelf shows.
WITH sold AS (
    SELECT order_id, customer_id, product, category FROM sales JOIN products ON sku = product
), findings AS (
    FROM strongest_associations(sold, order_id, product, customer := customer_id, different := category, top := 20)
)
SELECT itemset, count, customers, round(adjusted_lift, 1) AS adjusted_lift, round(surprise, 1) AS surprise
FROM name_items(findings, products, sku, name);
