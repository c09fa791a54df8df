-- Patterns in a table of attributes, such as logs or claims: each row is a basket of column=value items.
WITH visits AS (
    SELECT order_id, stores.name AS store, segment, quarter(sold_on) AS quarter, count(*) >= 6 AS large
    FROM sales JOIN stores USING (store_id) JOIN customers USING (customer_id)
    GROUP BY ALL
), facts AS (
    FROM (SELECT COLUMNS(*)::VARCHAR FROM visits) UNPIVOT (value FOR attribute IN (COLUMNS(* EXCLUDE order_id)))
)
SELECT antecedent, count, round(confidence, 2) AS confidence, round(lift, 2) AS lift
FROM association_rules(facts, order_id, attribute || '=' || value, min_count := 50, min_lift := 1.2,
                       consequent_in := ['large=true'], prune_redundant := true)
ORDER BY lift DESC, antecedent;
