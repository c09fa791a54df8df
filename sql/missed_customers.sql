-- Customers who bought a rule's antecedent together, and never its consequent: the audience for an offer.
WITH antecedents AS (
    SELECT antecedent AS itemset, consequent[1] AS offer, confidence
    FROM association_rules(sales, order_id, product, min_support := 0.02, min_confidence := 0.4,
                           consequent_in := ['parmesan', 'beer'])
)
SELECT s.customer_id, a.offer, max(a.confidence) AS confidence, count(DISTINCT s.order_id) AS occasions
FROM matching_baskets(antecedents, sales, order_id, product) m
JOIN antecedents a USING (itemset)
JOIN sales s ON s.order_id = m.basket
ANTI JOIN sales bought ON bought.customer_id = s.customer_id AND bought.product = a.offer
GROUP BY s.customer_id, a.offer
ORDER BY occasions DESC, s.customer_id, a.offer;
