CREATE TABLE api_keys (id INTEGER PRIMARY KEY, token TEXT NOT NULL UNIQUE, plan TEXT NOT NULL);
CREATE TABLE usage (
  id INTEGER PRIMARY KEY,
  key_id INTEGER NOT NULL REFERENCES api_keys,
  model TEXT NOT NULL,
  prompt_tokens INTEGER NOT NULL,
  completion_tokens INTEGER NOT NULL,
  created TEXT NOT NULL DEFAULT (strftime('%Y-%m-%d %H:%M:%f'))
);
