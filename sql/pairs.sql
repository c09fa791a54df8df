-- A flat table of pairs for a BI tool: no lists, and a row for each direction.
CREATE OR REPLACE TABLE product_pairs AS
SELECT a.sku AS product, a.category, b.sku AS other_product, b.category AS other_category,
       r.count AS baskets_with_both, r.support, r.confidence, r.lift
FROM association_rules(sales, order_id, product, min_count := 10, max_size := 2) r
JOIN products a ON a.sku = r.antecedent[1]
JOIN products b ON b.sku = r.consequent[1];

FROM product_pairs ORDER BY lift DESC, product, other_product;
