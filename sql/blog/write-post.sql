\set content lorem(3600)
INSERT INTO posts (title, content) VALUES ('A post', :content);
