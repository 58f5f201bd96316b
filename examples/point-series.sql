-- One morning at one place. The data is synthetic.
CREATE TABLE weather (`time` TIMESTAMP(3), lat DOUBLE, lon DOUBLE, t2m DOUBLE)
WITH ('connector' = 'ndarray', 'path' = 'examples/weather.zarr');

SELECT `time`, t2m
FROM weather
WHERE lat = 40 AND lon = 30 AND `time` BETWEEN '2024-06-02 06:00:00' AND '2024-06-02 09:00:00'
ORDER BY `time`;

-- Prints:
-- time,t2m
-- 2024-06-02T06:00:00,294.5
-- 2024-06-02T07:00:00,295.5
-- 2024-06-02T08:00:00,296.25
-- 2024-06-02T09:00:00,296.75
