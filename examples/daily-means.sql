-- The mean temperature over land and over sea, day by day. The data is synthetic.
CREATE TABLE weather (
  `time.date` DATE,
  t2m DOUBLE,
  land BOOLEAN,
  units STRING METADATA FROM 'attr.t2m.units' VIRTUAL
) WITH ('connector' = 'ndarray', 'path' = 'examples/weather.zarr');

SELECT `time.date`, land, ROUND(AVG(t2m), 2) AS mean, units
FROM weather
GROUP BY `time.date`, land, units
ORDER BY `time.date`, land;

-- Prints:
-- time.date,land,mean,units
-- 2024-06-01,false,285.84,K
-- 2024-06-01,true,286.44,K
-- 2024-06-02,false,286.84,K
-- 2024-06-02,true,287.44,K
