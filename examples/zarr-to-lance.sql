-- Loads a Zarr array of embeddings into Lance with one INSERT, and indexes its ids.
CREATE TABLE zarr (id BIGINT, emb ARRAY<FLOAT>)
WITH ('connector' = 'ndarray', 'path' = 'examples/embeddings.zarr');

CREATE TABLE lance (id BIGINT, emb ARRAY<FLOAT>)
WITH ('connector' = 'lance', 'path' = '/tmp/embeddings.lance', 'fields.emb.length' = '8', 'index.columns' = 'id');

INSERT OVERWRITE lance SELECT * FROM zarr;

SELECT id, emb[5] AS fifth FROM lance WHERE id = 42;

-- Prints:
-- id,fifth
-- 42,42.5
