-- What is new in one week, against the twelve weeks before it. In a weekly job, first_day is current_date - 7.
WITH week AS (
    SELECT make_date(year(min(sold_on)), 10, 1) AS first_day FROM sales
), recent AS (
    SELECT order_id, customer_id, product, sold_on >= first_day AS is_this_week
    FROM sales, week WHERE sold_on >= first_day - 84 AND sold_on < first_day + 7
)
SELECT itemset, target_count AS this_week, round(expected, 1) AS expected, customers, round(surprise, 1) AS surprise
FROM contrast_itemsets(recent, order_id, product, is_this_week, customer := customer_id, top := 20);
