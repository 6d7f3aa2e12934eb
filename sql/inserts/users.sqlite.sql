CREATE TABLE users (id BLOB NOT NULL, created_at TEXT NOT NULL, username TEXT NOT NULL);
CREATE UNIQUE INDEX users_id ON users (id);

\repeat :users
\set id uuid()
INSERT INTO users VALUES (unhex(:id, '-'), '2025-01-01 00:00:00.000', 'hello');
\endrepeat
