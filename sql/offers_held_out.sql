-- Would offers have beaten the best sellers? Learn from nine months, with each customer's history as one basket.
-- An offer is a hit if the customer bought it, for the first time, in the last quarter.
WITH first_purchases AS (
    SELECT customer_id, product, bool_and(quarter(sold_on) = 4) AS is_new FROM sales GROUP BY ALL
), history AS (
    FROM first_purchases WHERE NOT is_new
), held_out AS (
    FROM first_purchases SEMI JOIN history USING (customer_id) WHERE is_new
), partners AS (
    FROM also_bought(history, customer_id, product, top := 20)
), no_rules AS (
    FROM partners LIMIT 0
), offers AS (
    SELECT 'partners' AS method, basket AS customer_id, item AS product
    FROM recommend(partners, history, customer_id, product, top := 10, rank_by := 'score', fill := true)
    UNION ALL
    SELECT 'best sellers', basket, item FROM recommend(no_rules, history, customer_id, product, top := 10, fill := true)
)
SELECT method, count(*) AS offers, count(is_new) AS hits, round(hits / count(*), 4) AS precision
FROM offers SEMI JOIN held_out USING (customer_id) LEFT JOIN held_out USING (customer_id, product)
GROUP BY method ORDER BY method;
