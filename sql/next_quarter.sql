-- Last quarter's rules, scored on this quarter. Of many rules some pass a test by luck, so the
-- p-values are adjusted (Benjamini-Hochberg): about 5% at most of those that hold are false alarms.
WITH last_quarter AS (
    FROM sales WHERE quarter(sold_on) = 3
), this_quarter AS (
    FROM sales WHERE quarter(sold_on) = 4
), old_rules AS (
    FROM association_rules(last_quarter, order_id, product, min_support := 0.03, min_confidence := 0.5)
), tested AS (
    SELECT *, fisher_p(count, antecedent_count, consequent_count, baskets) AS p
    FROM score_rules(old_rules, this_quarter, order_id, product)
), ranked AS (
    SELECT *, p * count(*) OVER () / count(*) OVER (ORDER BY p) AS scaled FROM tested
)
SELECT antecedent, consequent, round(o.confidence, 2) AS confidence_then, round(r.confidence, 2) AS confidence_now,
       min(scaled) OVER (ORDER BY p DESC) AS adjusted_p, adjusted_p <= 0.05 AS holds
FROM ranked r JOIN old_rules o USING (antecedent, consequent)
ORDER BY adjusted_p DESC, antecedent, consequent;
