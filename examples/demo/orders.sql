-- Two seconds of work for sqlite3: fills a shop's tables, indexes them and asks questions.
BEGIN;
CREATE TABLE customers (id INTEGER PRIMARY KEY, name TEXT, city TEXT);
CREATE TABLE orders (id INTEGER PRIMARY KEY, customer INTEGER, cents INTEGER, note TEXT);

WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 20000)
INSERT INTO customers SELECT i, printf('customer %d', i), printf('city %d', i * 7919 % 300) FROM n;

WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 250000)
INSERT INTO orders
SELECT i, i * 104729 % 20000 + 1, i * 7907 % 50000, printf('%x parcel', i * 2654435761) FROM n;

CREATE INDEX orders_by_customer ON orders (customer);
CREATE INDEX orders_by_note ON orders (note);

SELECT city, sum(cents) AS total FROM orders JOIN customers ON customers.id = customer
GROUP BY city ORDER BY total DESC LIMIT 3;

SELECT count(*) FROM orders WHERE note LIKE '%a%b%';

SELECT max(running) FROM
    (SELECT sum(cents) OVER (PARTITION BY customer ORDER BY id) AS running FROM orders);
ROLLBACK;
