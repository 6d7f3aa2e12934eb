CREATE TABLE users (id uuid NOT NULL, created_at timestamptz NOT NULL, username text NOT NULL);
CREATE UNIQUE INDEX users_id ON users (id);

\repeat :users
\set id uuid()
INSERT INTO users VALUES (:id, '2025-01-01 00:00:00+00', 'hello');
\endrepeat
