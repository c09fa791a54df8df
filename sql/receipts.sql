-- The receipts behind a rule: here, the pair rule of highest lift.
WITH best_rule AS (
    SELECT antecedent || consequent AS itemset
    FROM association_rules(sales, order_id, product, min_support := 0.02, max_size := 2)
    ORDER BY lift DESC, confidence DESC LIMIT 1
)
SELECT order_id, sold_on, store_id, list(product ORDER BY product) AS receipt
FROM matching_baskets(best_rule, sales, order_id, product) m
JOIN sales ON sales.order_id = m.basket
GROUP BY order_id, sold_on, store_id
ORDER BY order_id;
