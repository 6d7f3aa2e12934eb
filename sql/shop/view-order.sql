\set id random(1, :orders)
SELECT customer, reference, status, total_cents FROM orders WHERE id = :id;
