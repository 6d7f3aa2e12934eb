\set id random(1, :orders)
UPDATE orders SET status = 'paid' WHERE id = :id;
