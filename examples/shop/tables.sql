CREATE TABLE people (id INTEGER, name VARCHAR, city VARCHAR);
CREATE TABLE orders (buyer INTEGER, price DOUBLE);
