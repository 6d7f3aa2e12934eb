CREATE TABLE runs (
  id TEXT PRIMARY KEY,
  name TEXT NOT NULL,
  notes TEXT NOT NULL,
  started_at TEXT NOT NULL,
  status TEXT NOT NULL,
  subject TEXT NOT NULL,
  machine TEXT NOT NULL,
  samples INTEGER NOT NULL,
  imported INTEGER NOT NULL,
  deleted_at TEXT
) STRICT;

-- Apart from runs, so that listing reads only short rows.
CREATE TABLE run_bodies (
  run_id TEXT PRIMARY KEY REFERENCES runs ON DELETE CASCADE,
  body TEXT NOT NULL
) STRICT;

CREATE TABLE samples (
  run_id TEXT NOT NULL REFERENCES runs ON DELETE CASCADE,
  position INTEGER NOT NULL,
  body TEXT NOT NULL,
  PRIMARY KEY (run_id, position)
) STRICT;

CREATE TABLE presets (name TEXT PRIMARY KEY, plan TEXT NOT NULL) STRICT;
CREATE TABLE connections (url TEXT PRIMARY KEY) STRICT;
CREATE TABLE preferences (name TEXT PRIMARY KEY, value TEXT NOT NULL) STRICT;
