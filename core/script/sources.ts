import type { Dialect } from '../databases/index.ts';
import { compile, type Program } from './program.ts';
import type { Source } from './script-error.ts';
import type { Sql, Workload } from '../plan/workload.ts';

export function sqlFor(sql: Sql, dialect: Dialect): string {
  return typeof sql === 'string' ? sql : (sql[dialect] ?? '');
}

export function scriptSources(workload: Workload, dialect: Dialect): Source[] {
  return workload.scripts.map(({ name, sql, logged = '' }) => ({
    name,
    text: sqlFor(sql, dialect),
    logged: sqlFor(logged, dialect),
  }));
}

export function compileScripts(workload: Workload, dialect: Dialect, variables: Record<string, string>): Program {
  return compile(scriptSources(workload, dialect), { dialect, variables });
}

export function setupSource(workload: Workload, dialect: Dialect): Source {
  return { name: `The set-up of ${workload.name}`, text: sqlFor(workload.setup, dialect) };
}
