// A schema of version 18, for a workload that is made on an older server.
import { functionStandIn } from '../../core/databases/postgres-stand-ins.ts';
import type { CatalogRows, ObjectRow } from './postgres-queries.ts';

export function before18(rows: CatalogRows): CatalogRows {
  const texts = [...rows.columns.map(({ expression }) => expression), ...rows.objects.map(({ sql }) => sql)];
  const standIns = ['uuidv7', 'uuidv4']
    .filter((name) => texts.some((text) => text?.includes(`${name}()`)))
    .filter((name) => !rows.objects.some((own) => own.name === name || own.name.endsWith(`.${name}`)))
    .flatMap((name): ObjectRow[] => [
      { kind: 'Function', name, sql: functionStandIn(name)!, followsData: false, carriesOver: true },
      { kind: 'Built-in function', name: `${name}()`, sql: null, followsData: false, carriesOver: false },
    ]);
  return {
    ...rows,
    objects: [...standIns, ...rows.objects],
    columns: rows.columns.map((column) => (column.generated === 'v' ? { ...column, generated: 's' } : column)),
    constraints: rows.constraints
      .filter(({ isEnforced }) => isEnforced)
      .map((each) => (each.kind === 'n' ? { ...each, definition: `CHECK ${each.check} NOT VALID` } : each)),
  };
}
