\set account random(1, :scale * 100000)
\set teller random(1, :scale * 10)
\set branch random(1, :scale)
\set amount random(-5000, 5000)
BEGIN;
UPDATE pgbench_accounts SET abalance = abalance + :amount WHERE aid = :account;
SELECT abalance FROM pgbench_accounts WHERE aid = :account;
