-- Keep a summary, and query it without the data. Only the first statement reads sales.
CREATE OR REPLACE TABLE sales_summary AS
FROM nonderivable_itemsets(sales, order_id, product, min_support := 0.005);

-- Every frequent itemset, with its exact count.
FROM expand_itemsets(sales_summary) ORDER BY count DESC, itemset;

-- Any itemset: its count if it is frequent, and else bounds on it.
WITH questions(itemset) AS (
    VALUES (['bread', 'butter', 'jam']), (['charcoal', 'mulling spices'])
)
FROM support_bounds(sales_summary, questions) ORDER BY itemset;
