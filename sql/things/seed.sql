\set content lorem(3450)
\repeat :things
\set id uuid_of(:row)
INSERT INTO things VALUES (:id, 'A thing', :content);
\endrepeat
