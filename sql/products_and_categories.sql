-- Rules across products and categories. Each sale is a list of two items: its product and its category.
WITH levels AS (
    SELECT order_id, [product, 'any ' || category] AS items FROM sales JOIN products ON sku = product
), rules AS (
    FROM association_rules(levels, order_id, items, min_support := 0.03, min_confidence := 0.6, max_size := 3)
), obvious AS (
    -- A product always brings its own category, so a rule that has both says nothing new.
    SELECT antecedent, consequent
    FROM (SELECT *, unnest(antecedent || consequent) AS sku FROM rules) JOIN products USING (sku)
    WHERE list_contains(antecedent || consequent, 'any ' || category)
)
SELECT antecedent, consequent, count, round(confidence, 2) AS confidence, round(lift, 2) AS lift
FROM rules ANTI JOIN obvious USING (antecedent, consequent)
ORDER BY lift DESC, antecedent, consequent;
