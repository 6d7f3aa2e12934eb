\set post random(1, :posts)
SELECT title, content FROM posts WHERE id = :post;
SELECT id, name, content FROM comments WHERE post_id = :post ORDER BY created DESC LIMIT 20;
