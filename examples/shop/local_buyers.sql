CREATE VIEW local_buyers AS
SELECT name FROM people p
WHERE EXISTS (FROM orders o WHERE o.buyer = p.id AND city = 'Oslo');
