-- What made the folders here. Each is named for the version that wrote it. Never change
-- one: every later version must open it.
SET time_zone = 'Europe/Paris';
CREATE TABLE orders (
  id BIGINT PRIMARY KEY,
  day DATE NOT NULL,
  price DECIMAL(10, 2) DEFAULT 1.50 CONSTRAINT positive CHECK (price > 0),
  doubled AS (price * 2),
  note VARCHAR UNIQUE
) PARTITIONED BY (day);
INSERT INTO orders VALUES (1, '2026-01-01', 10.25, 'first'), (2, '2026-01-02', 20, NULL);
INSERT INTO orders (id, day) VALUES (3, '2026-01-01');
UPDATE orders SET note = 'größer' WHERE id = 2;
ALTER TABLE orders RENAME price TO amount;
ALTER TABLE orders ADD COLUMN tags VARCHAR[];
INSERT INTO orders (id, day, tags) VALUES (4, '2026-01-01', ['a', NULL]), (5, '2026-01-03', []);
OPTIMIZE orders;
DELETE FROM orders WHERE id = 5;
CREATE TABLE "all types" AS SELECT
  true AS flag, -1::TINYINT AS tiny, 2::SMALLINT AS small, 3 AS whole, 0.5::REAL AS single,
  1e300 AS wide, 12345678901234567890.123456789 AS exact, '\xFF'::BLOB AS bytes,
  TIMESTAMP '1969-12-31 23:59:59.999999' AS plain, TIMESTAMPTZ '2026-07-01 12:00:00' AS zoned,
  {'a': [1], 'b': MAP {'k': 'v'}} AS nested;
