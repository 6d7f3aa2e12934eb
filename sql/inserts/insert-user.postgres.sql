\set id uuid()
INSERT INTO users (id, created_at, username) VALUES (:id, now(), 'hello');
