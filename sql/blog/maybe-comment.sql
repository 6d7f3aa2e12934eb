\if random(1, 1000000000) <= :comment_rate * 1000000000
\set comment lorem(60)
INSERT INTO comments (post_id, name, content) VALUES (:post, 'A reader', :comment);
\endif
