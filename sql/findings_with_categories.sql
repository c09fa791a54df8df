-- Findings among products and categories at once. Each sale is a list of two items: its product and its category.
WITH levels AS (
    SELECT order_id, customer_id, category, [product, 'any ' || category] AS items FROM sales JOIN products ON sku = product
), findings AS (
    -- A product always brings its own category. "different" keeps such pairs out.
    FROM strongest_associations(levels, order_id, items, customer := customer_id, different := category, max_size := 2)
), widened AS (
    -- Each finding, with one of its products replaced by that product's category.
    SELECT list_sort(list_transform(itemset, lambda item: if(item = sku, 'any ' || category, item))) AS itemset, surprise
    FROM (SELECT *, unnest(itemset) AS sku FROM findings) JOIN products USING (sku)
)
-- A category is worth naming only where none of its products says the same more strongly.
SELECT itemset, count, round(adjusted_lift, 1) AS adjusted_lift, round(surprise, 1) AS surprise
FROM findings f ANTI JOIN widened w ON w.itemset = f.itemset AND w.surprise >= f.surprise
ORDER BY f.surprise DESC, itemset;
