-- What follows a product within two weeks. Staples follow everything, and come before everything too,
-- so each pair is held against the same two products in the opposite order.
WITH pairs AS (
    SELECT antecedent[1][1] AS earlier, consequent[1] AS later, count, confidence
    FROM sequential_rules(sales, customer_id, sold_on, product,
                          min_support := 0.02, max_size := 2, max_gap := INTERVAL 14 DAY)
)
SELECT p.earlier, p.later, p.count AS customers, round(p.confidence, 2) AS confidence,
       opposite.count AS in_opposite_order -- NULL if under 2% of the customers
FROM pairs p
LEFT JOIN pairs opposite ON opposite.earlier = p.later AND opposite.later = p.earlier
ORDER BY p.count - coalesce(opposite.count, 0) DESC, p.earlier, p.later
LIMIT 5;
