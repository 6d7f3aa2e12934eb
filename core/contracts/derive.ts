import { z } from 'zod';
import type { Block } from '../export/blocks.ts';
import type { Omission } from '../plan/omission.ts';
import { DIALECTS, type Dialect } from '../databases/index.ts';

export const DATA_MODES = ['copy', 'lookalike'] as const;

/** Paths are absolute. */
export const deriveRequest = z.object({
  /** A postgres:// URL, or the path of a SQLite file, a dump or a schema. */
  source: z.string(),
  /** For a URL that has none in it. */
  password: z.string().optional(),
  /** The folder to write, which must be new or empty. */
  out: z.string(),
  logs: z.array(z.string()).optional(),
  queries: z.array(z.string()).optional(),
  /** Queries that were pasted, as a file of them would read. */
  pastedQueries: z.string().optional(),
  /** By default lookalike for a server, a bare schema or another size, and otherwise copy. */
  data: z.enum(DATA_MODES).optional(),
  /** Those that the folder is for. By default both. */
  databases: z.array(z.enum(DIALECTS)).min(1).optional(),
  scale: z.number().optional(),
  /** Of the largest table. The others keep their proportion to it. */
  rows: z.number().optional(),
  postgresBin: z.string().optional(),
});

export type DeriveRequest = z.output<typeof deriveRequest>;
export type DataMode = (typeof DATA_MODES)[number];

export interface DerivedScript {
  name: string;
  weight: number;
  sql: Partial<Record<Dialect, string>>;
  /** What its \replay draws from. */
  logged?: Partial<Record<Dialect, string>>;
}

/** It failed, or does not do the same on both databases. The plan has it at most for the source's own. */
export interface Unproven extends DerivedScript {
  reason: string;
}

export interface Derivation {
  planFile: string;
  data: DataMode;
  tables: { name: string; rows: number }[];
  omissions: Omission[];
  unproven: Unproven[];
  /** What the folder's report.md says. */
  report: Block[];
}
