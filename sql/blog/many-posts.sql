CREATE INDEX comments_post_created ON comments (post_id, created);

\set content lorem(3600)
\set comment lorem(60)
\repeat :posts
INSERT INTO posts (title, content) VALUES ('A post', :content);
\endrepeat

-- Every post starts with a full page of comments, so a read costs the same all through a window.
WITH RECURSIVE page (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM page WHERE n < 20)
INSERT INTO comments (post_id, name, content) SELECT id, 'A reader', :comment FROM page, posts;
