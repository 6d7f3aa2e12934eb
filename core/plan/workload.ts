import { z } from 'zod';
import { DIALECTS, forEachDialect } from '../databases/index.ts';
import { choiceOf, strictKeys } from '../base/validate.ts';
import { loadLine } from '../script/load-line.ts';
import { coverageSchema } from './coverage.ts';
import { omissionSchema } from './omission.ts';
import { loggedTrafficSchema } from './traffic.ts';

export const MAX_SCRIPTS = 1000;

/** A value typed as a number or a boolean means the same as its text. */
export const scalarText = z.union([z.string().max(65536), z.number(), z.boolean()]).transform(String);

const fileSchema = strictKeys({
  file: z.string().min(1).max(4096).describe('A path, relative to the plan'),
  bytes: z.int().nonnegative().optional(),
  sha256: z
    .string()
    .regex(/^[\da-f]{64}$/)
    .optional()
    .describe('With bytes: refuse the file if it has changed'),
}).transform(loadLine);

// Lines in an array keep a plan's diffs readable.
const sqlLines = z
  .union([z.string(), z.array(z.union([z.string(), fileSchema]))])
  .transform((sql) => [sql].flat().join('\n').replaceAll('\r\n', '\n'));
const sqlText = z.union([sqlLines, fileSchema]);
export const sqlSchema = z.union([sqlLines, strictKeys(forEachDialect(() => sqlText.optional())), fileSchema]);

const routeSchema = strictKeys({
  method: choiceOf('method', ['GET', 'POST']),
  path: z.string().regex(/^(\/:?[\w-]+)+$/, 'A path looks like /thing or /thing/:id.'),
  parameters: z.record(z.string(), choiceOf('type', ['uuid', 'integer', 'text'])).default({}),
});

const scriptSchema = strictKeys({
  name: z.string().min(1).max(200),
  weight: z.int().min(0).max(1e9).default(1),
  sql: sqlSchema,
  logged: sqlSchema
    .optional()
    .describe('What its \\replay draws from: a JSON array on each line. It is data, as the rows are'),
  route: routeSchema.optional(),
});

const variableSchema = strictKeys({
  default: scalarText,
  description: z.string().default(''),
  min: z.number().optional(),
  max: z.number().optional(),
  whole: z.boolean().optional(),
  inPlace: z.string().optional().describe('A query for its value, on tables used in place, unless the plan gives one'),
});

export const workloadSchema = strictKeys({
  name: z.string().min(1).max(200),
  description: z.string().default(''),
  setup: sqlSchema.default(''),
  scripts: z.array(scriptSchema).max(MAX_SCRIPTS),
  check: sqlSchema.optional().describe('A query for one number that grows by one with each operation that writes'),
  variables: z.record(z.string(), variableSchema).default({}),
  settings: z.record(z.string(), scalarText).default({}),
  omissions: z.array(omissionSchema).optional().describe('What it lacks of the real database. Every report says so'),
  origin: strictKeys({
    database: z.enum(DIALECTS),
    durability: z.enum(['none', 'relaxed', 'full']).optional(),
    concurrency: z.string().max(40).optional(),
  })
    .optional()
    .describe('How the application runs today'),
  coverage: coverageSchema.optional(),
  traffic: loggedTrafficSchema.optional(),
});

/** One text for all databases, or a text for each that it was written for. */
export type Sql = z.output<typeof sqlSchema>;
export type PlanScript = z.input<typeof scriptSchema>;
export type Route = z.output<typeof routeSchema>;
export type Workload = z.output<typeof workloadSchema>;
export type BuiltInWorkloads = Record<string, Workload>;

/** A workload with no script is the HTTP server's health route, which touches no database. */
export const isHealthCheck = (workload: Workload): boolean => workload.scripts.length === 0;

export const mapSql = (sql: Sql, change: (text: string) => string): Sql =>
  typeof sql === 'string'
    ? change(sql)
    : Object.fromEntries(Object.entries(sql).map(([dialect, text]) => [dialect, text && change(text)]));
