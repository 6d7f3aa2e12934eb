\set id uuid()
INSERT INTO users (id, created_at, username) VALUES (unhex(:id, '-'), strftime('%Y-%m-%d %H:%M:%f'), 'hello');
