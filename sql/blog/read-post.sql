\set post 1
SELECT title, content FROM posts WHERE id = :post;
-- No index serves post_id, so SQLite would peek at a bare parameter and plan the query again on every call.
SELECT id, name, content FROM comments WHERE post_id = CAST(:post AS bigint) ORDER BY created;
