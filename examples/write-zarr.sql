-- Writes daily means as a new Zarr grid, extends it by a day, and reads it back. The data is synthetic.
CREATE TABLE weather (`time.date` DATE, lat DOUBLE, lon DOUBLE, t2m DOUBLE)
WITH ('connector' = 'ndarray', 'path' = 'examples/weather.zarr');

CREATE TABLE daily (
  `day` DATE,
  lat DOUBLE,
  lon DOUBLE,
  t2m DOUBLE,
  PRIMARY KEY (`day`, lat, lon) NOT ENFORCED
) WITH (
  'connector' = 'ndarray',
  'path' = '/tmp/daily-means.zarr',
  'attr.title' = 'Daily mean temperature',
  'fields.t2m.attr.units' = 'K'
);

CREATE VIEW means AS
SELECT `time.date` AS `day`, lat, lon, AVG(t2m) AS t2m FROM weather GROUP BY `time.date`, lat, lon;

INSERT OVERWRITE daily SELECT * FROM means WHERE `day` = DATE '2024-06-01';
INSERT INTO daily SELECT * FROM means WHERE `day` = DATE '2024-06-02';

SELECT `day`, COUNT(t2m) AS cells, ROUND(AVG(t2m), 2) AS mean FROM daily GROUP BY `day` ORDER BY `day`;

-- Prints:
-- day,cells,mean
-- 2024-06-01,108,286.07
-- 2024-06-02,108,287.07
