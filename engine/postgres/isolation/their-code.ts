import type { Admin } from '../admin.ts';
import { relationNamedBy } from './effects.ts';
import { SqlReader, type Reading } from './sql-reader.ts';

/** Compiled code is taken at its word where an extension brings it, or where it is declared to change nothing. */
const ROUTINES = `SELECT proname AS name, pg_get_functiondef(p.oid) AS sql,
    ARRAY(SELECT relname::text FROM pg_trigger JOIN pg_class c ON c.oid = tgrelid WHERE tgfoid = p.oid) AS tables
  FROM pg_proc p JOIN pg_language l ON l.oid = prolang
  WHERE p.oid >= 16384 AND prokind <> 'a' AND pronamespace::regnamespace::text !~ '^kilohertz_[0-9a-f]{12}_'
    AND (lanname IN ('sql', 'plpgsql') OR provolatile = 'v'
      AND NOT EXISTS (SELECT FROM pg_depend WHERE classid = p.tableoid AND objid = p.oid AND deptype IN ('e', 'i')))`;
const VIEWS = `SELECT relname AS name, pg_get_viewdef(oid) AS sql FROM pg_class
  WHERE oid >= 16384 AND relkind = 'v' AND relnamespace::regnamespace::text !~ '^kilohertz_[0-9a-f]{12}_'`;

interface Definition {
  name: string;
  sql: string;
}

/** The functions and views that are already in the user's database. Those of one name are taken together. */
export class TheirCode {
  /** Each with the tables whose triggers run it. */
  readonly routines: (Definition & { tables: string[] })[];
  private readonly views: Map<string, Definition[]>;
  private readonly reader: SqlReader;

  private constructor(routines: TheirCode['routines'], views: Definition[], reader: SqlReader) {
    this.routines = routines;
    this.views = Map.groupBy(views, ({ name }) => name);
    this.reader = reader;
    for (const { sql } of routines) reader.read(sql);
  }

  static async read(admin: Admin): Promise<TheirCode> {
    return new TheirCode(await admin.query(ROUTINES), await admin.query(VIEWS), await SqlReader.create());
  }

  /** All that may run when these functions are called and these relations are read. */
  behind(functions: readonly string[], relations: readonly string[] = []): Reading {
    const reading = this.reader.readCalls(functions);
    const namesIn = ({ nodes }: Reading): string[] => nodes.flatMap((node) => relationNamedBy(node)?.name ?? []);
    const names = new Set([...relations, ...namesIn(reading)]);
    for (const name of names) {
      for (const view of (this.views.get(name) ?? []).map(({ sql }) => this.reader.read(sql))) {
        reading.nodes = reading.nodes.concat(view.nodes);
        reading.opaqueCode.push(...view.opaqueCode);
        for (const each of namesIn(view)) names.add(each);
      }
    }
    return reading;
  }
}
