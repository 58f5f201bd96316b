-- Two tables are bucketed once; the join and the aggregate then need no shuffle and no sort.
CREATE TABLE users (k BIGINT, name STRING) DISTRIBUTED BY HASH(k) INTO 2 BUCKETS
WITH ('connector' = 'sorted-bucket', 'path' = '/tmp/chunkwise-example/users');

CREATE TABLE orders (k BIGINT, amount BIGINT) DISTRIBUTED BY HASH(k) INTO 4 BUCKETS
WITH ('connector' = 'sorted-bucket', 'path' = '/tmp/chunkwise-example/orders');

INSERT OVERWRITE users VALUES (1, 'north'), (2, 'south'), (3, 'west');
INSERT OVERWRITE orders VALUES (1, 10), (2, 5), (1, 32), (4, 7);

SELECT name, SUM(amount) AS total
FROM users LEFT JOIN orders USING (k)
GROUP BY k, name
ORDER BY name;

-- Prints:
-- name,total
-- north,42
-- south,5
-- west,
