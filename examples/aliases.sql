-- Two tables with the same column names. Qualified names tell the columns apart.
CREATE TABLE t1 (id VARCHAR, name VARCHAR);
INSERT INTO t1 VALUES ('aa', '11'), ('bb', '22'), ('cc', '33');

CREATE TABLE t2 (id VARCHAR, name VARCHAR);
INSERT INTO t2 VALUES ('aa', '99'), ('bb', '88'), ('cc', '77');

SELECT t1.id, t2.name FROM t1 JOIN t2 ON t1.id = t2.id ORDER BY id;
