INSERT INTO pgbench_history (aid, tid, bid, delta, mtime) VALUES (:account, :teller, :branch, :amount, CURRENT_TIMESTAMP);
COMMIT;
