-- Made-up sales for the sales example: one row for each month, region and product.
CREATE TABLE sales AS
WITH RECURSIVE
  months(number) AS (SELECT 1 UNION ALL SELECT number + 1 FROM months WHERE number < 12),
  regions(region, size) AS (VALUES ('North', 9), ('South', 6), ('East', 12), ('West', 7)),
  products(product, price, demand) AS (VALUES ('Desk lamp', 49, 3), ('Kettle', 35, 4), ('Blanket', 120, 1))
SELECT month, region, product, units, units * price AS revenue
FROM (
  SELECT printf('2026-%02d', number) AS month, region, product, price,
         size * demand + number + number * size * price % 11 AS units
  FROM months, regions, products
);
