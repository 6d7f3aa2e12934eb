import { Option, type Command } from 'commander';
import { DATABASES, DIALECTS } from '../core/databases/index.ts';

export type Flags = Record<string, string | string[] | boolean | undefined>;

type Flag = [flags: string, help: string, repeatable?: true];

const flagForEachDialect = (prefix: string, argument: string, help: (name: string) => string): Flag[] =>
  DIALECTS.map((dialect) => [`${prefix}-${dialect} ${argument}`, help(DATABASES[dialect].name), true]);

export const TRUST_FLAG = ['--trust', 'agree to the SQL and targets of a run that came from a file'] as const;
export const SSH_CONFIG_FLAG = ['--ssh-config <file>', 'passed to ssh as -F'] as const;

const GROUPS: Record<string, Flag[]> = {
  'What to measure:': [
    ['--workload <names>', 'built-in or saved workloads, separated by commas (see "presets" and "workloads")', true],
    [
      '--db <database>',
      'sqlite, postgres (a throwaway local server), a postgres:// URL or "host=… dbname=…", or a SQLite file to copy',
      true,
    ],
    ['--access <names>', 'direct, rwlock, single-writer, pool:N or write-behind, separated by commas', true],
    [
      '--concurrency <kind>',
      'what a client is: threads (Java, Rust), tasks (Go, Tokio), or processes[:N] (gunicorn, PHP-FPM)',
    ],
    [
      '--vary <name=a,b>',
      'one series per value of a setting, a variable, batch, concurrency, cores, latency, pipeline, pool, profile, durability, driver, prepare or threads',
      true,
    ],
    ['--variant <name=file>', 'one more series, with this SQL applied after the set-up', true],
    ['--set <name=value>', 'a pragma or a server setting, for the database that knows it', true],
    ['-D, --define <name=value>', 'a script variable', true],
    ['--profile <name>', 'default or tuned'],
    ['--durability <level>', 'match both databases: none, relaxed or full'],
    ['--batch <n>', 'operations to a transaction'],
    ['--http [url]', 'put an HTTP server in between, or load the one that "serve" runs at this URL'],
    ['--latency <duration>', 'add this to each PostgreSQL round trip'],
    ['--cores <n>', 'confine everything to this many cores (Linux)'],
    ['--threads <n>', 'the most threads for clients (64 for SQLite, one a core for PostgreSQL)'],
    ['--driver <name>', 'tuned, or stock for what ordinary application code gets'],
    ['--no-prepare', 'parse the SQL on every call'],
  ],
  'Your own SQL:': [
    ['--script <file[@weight]>', 'a pgbench script', true],
    ...flagForEachDialect(
      '--script',
      '<file[@weight]>',
      (name) => `a script that differs by database, as ${name} needs it`,
    ),
    ['--setup <file>', 'the schema and seed data', true],
    ...flagForEachDialect('--setup', '<file>', (name) => `a set-up for ${name} alone, run before --setup`),
    ['--check <sql>', 'a query for a number that grows by one with each operation that writes'],
    ['--in-place', 'run on the existing tables of the server at --db, and never reset them'],
    [...TRUST_FLAG],
    ['--fetch', 'agree to fetch a missing PostgreSQL, such as --db postgres@17, from conda-forge'],
    ['--read-only', 'have the database refuse writes'],
    ['--retries <n>', 'try again after a serialization failure, deadlock or SQLITE_BUSY'],
    ['--timeout <duration>', 'the statement timeout (60s)'],
    ['--seed <n>', 'make the random values repeatable'],
  ],
  'Load:': [
    ['--clients <list>', '1,2,4 or a doubling range such as 1..1024'],
    ['--effort <level>', 'quick, standard (the default), thorough, or auto to sample until the question is answered'],
    ['--budget <duration>', 'the most time to measure for at auto effort, which it implies, or to tune for (5m)'],
    ['--duration <duration>', 'the length of each window'],
    ['--ops <n>', 'operations attempted in each sample, in place of a duration'],
    ['--sustain <duration>', 'will it last? One unbroken window this long for each point, or each capacity found'],
    ['--warmup <duration>', 'before each window'],
    ['--repeats <n>', 'samples of each point'],
    ['--rate <per-second>', 'a fixed rate, in place of flat out'],
    ['--traffic <multiple>', "a multiple of the log's rate, such as 3x"],
    ['--arrivals <kind>', 'even or poisson'],
    ['--no-watch', "do not watch where the clients' time goes"],
  ],
  'The write-behind queue:': [
    ['--queue-batch <n>', 'writes to a transaction (500)'],
    ['--queue-flush <duration>', 'the longest that a write waits for its batch (200ms)'],
    ['--queue-capacity <n>', 'writes held before clients must wait (10000)'],
    ['--queue-writers <n>', 'connections that write (1)'],
    ['--queue-read-pool <n>', 'share this many connections for reads, in place of one for each client'],
    ['--queue-pipeline <on|off>', 'send a batch to PostgreSQL in one round trip (on), or one for each write'],
  ],
  'Your goal:': [
    ['--p99 <duration>', 'the latency goal'],
    ['--target-rate <per-second>', 'the rate that you need'],
    ['--price <per-month>', 'what the machine costs, in dollars'],
  ],
  'Other machines:': [
    ['--on <ssh://host>', 'run there, and watch and save here; several, each with ?price=N, are compared', true],
    ['--load-from <url>', 'run the clients on ssh://[user@]host[:port] or kubernetes://namespace?pods=N', true],
    [...SSH_CONFIG_FLAG],
    ['--image <name>', "the pods' image (node:24-slim)"],
    ['--listen <address[:port]>', 'where agents reach the HTTP server (the address that ssh used)'],
  ],
  'Places:': [
    ['--name <text>', 'the name of the run'],
    ['--dir <folder>', 'where scratch databases go'],
    ['--keep <folder>', "leave each sample's SQLite file here"],
    ['--postgres-bin <folder>', "where PostgreSQL's programs are"],
  ],
};

/** For a flag that can be repeated. */
export const gather = (word: string, earlier: string[] = []): string[] => [...earlier, word];

export function addPlanFlags(command: Command): Command {
  for (const [group, options] of Object.entries(GROUPS)) {
    for (const [flags, help, repeatable] of options) {
      const option = new Option(flags, repeatable ? `${help} (repeatable)` : help).helpGroup(group);
      command.addOption(repeatable ? option.argParser(gather) : option);
    }
  }
  return command;
}
