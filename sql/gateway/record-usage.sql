\set token concat('key-', random(1, :keys))
\set prompt_tokens random(10, 2000)
\set completion_tokens random(10, 500)
SELECT id AS key_id, plan FROM api_keys WHERE token = :token \gset
INSERT INTO usage (key_id, model, prompt_tokens, completion_tokens)
VALUES (:key_id, 'chat', :prompt_tokens, :completion_tokens);
