\set id uuid()
\set name 'A thing'
\set content lorem(3450)
INSERT INTO things (id, name, content) VALUES (:id, :name, :content);
