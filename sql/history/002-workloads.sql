-- It may run twice: a salvaged history takes every migration but the first again.
CREATE TABLE IF NOT EXISTS workloads (name TEXT PRIMARY KEY, workload TEXT NOT NULL) STRICT;

INSERT OR IGNORE INTO workloads
SELECT substr(name, length('workload:') + 1), value FROM preferences WHERE name GLOB 'workload:*';

DELETE FROM preferences WHERE name GLOB 'workload:*';

-- Worked out from a run, and again if it is missing or the run has grown.
CREATE TABLE IF NOT EXISTS digests (
  run_id TEXT PRIMARY KEY REFERENCES runs ON DELETE CASCADE,
  samples INTEGER NOT NULL,
  status TEXT NOT NULL,
  digest TEXT NOT NULL
) STRICT;
