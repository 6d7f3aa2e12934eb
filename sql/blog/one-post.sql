CREATE INDEX comments_created ON comments (created);

\set content lorem(3600)
INSERT INTO posts (title, content) VALUES ('A first post', :content);
