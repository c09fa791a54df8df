-- Rules that differ most between stores. For periods, write quarter(sold_on) for store_id in "tagged".
WITH tagged AS (
    SELECT order_id, product, store_id AS side FROM sales
), found_somewhere AS (
    -- Without min_count, every pair in a store with a handful of baskets would be a rule.
    FROM association_rules(tagged, order_id, product, per := side, min_support := 0.05, min_count := 30, max_size := 2)
), scored AS (
    -- Scoring gives exact counts also where a rule fell below the threshold.
    FROM score_rules(found_somewhere, tagged, order_id, product, per := side) WHERE antecedent_count >= 30
), strongest AS (
    SELECT DISTINCT ON (antecedent, consequent) * FROM scored ORDER BY confidence DESC, side
), weakest AS (
    SELECT DISTINCT ON (antecedent, consequent) * FROM scored ORDER BY confidence, side
)
SELECT antecedent, consequent, round(a.confidence - b.confidence, 3) AS gap,
       a.side AS strong_in, a.count AS strong_count, a.antecedent_count AS strong_of,
       b.side AS weak_in, b.count AS weak_count, b.antecedent_count AS weak_of
FROM strongest a JOIN weakest b USING (antecedent, consequent)
ORDER BY gap DESC, antecedent, consequent LIMIT 10;
