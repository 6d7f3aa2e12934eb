\set account random(1, :scale * 100000)
SELECT abalance FROM pgbench_accounts WHERE aid = :account;
