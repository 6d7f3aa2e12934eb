CREATE INDEX usage_key ON usage (key_id);

\repeat :keys
\set token concat('key-', :row)
INSERT INTO api_keys VALUES (:row, :token, 'standard');
\endrepeat
