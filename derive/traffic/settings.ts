// The settings of a session that change what its statements do: where it looks for tables, its isolation level, how
// they are planned and flushed, and when constraints are checked.
import type { Settings } from '../../core/databases/database.ts';
import { MARK, MARKS, textOf, type Shaped } from '../queries/shapes.ts';

interface Values {
  search_path?: readonly string[];
  default_transaction_isolation?: string;
  /** Undefined for one that was set back. */
  carried?: Record<string, string | undefined>;
}

/** Those that bear on a plan, on the rows found or on a commit, and that any role may set. */
export const CARRIED =
  /^(synchronous_commit|jit(_\w+_cost)?|work_mem|hash_mem_multiplier|enable_\w+|(cpu|parallel)_\w+_cost|(seq|random)_page_cost|effective_cache_size|max_parallel_workers_per_gather|min_parallel_\w+_size|plan_cache_mode|\w+_collapse_limit|geqo(_threshold)?|constraint_exclusion|cursor_tuple_fraction|gin_fuzzy_search_limit|pg_trgm\.\w+|hnsw\.\w+|ivfflat\.\w+)$/;
/** With the names that follow it, it is kept as a setting whose value is DEFERRED or IMMEDIATE. */
export const CONSTRAINTS = 'CONSTRAINTS';

const OTHERS = ['search_path', 'default_transaction_isolation'];
export const isFollowed = (name: string): boolean => OTHERS.includes(name) || CARRIED.test(name);

const SET = /^set (?:session |(local) )?"?([\w.]+)"?(?: ?= ?| to )(.*)/i;
const SET_CONSTRAINTS = /^set constraints ([\w"., ]+) (deferred|immediate)$/i;
const DEFER_FOREIGN_KEYS = /^pragma defer_foreign_keys ?[=(] ?([^)]+)/i;
const SET_CONFIG = new RegExp(String.raw`set_config\(${MARK}(?:::\w+)?, ?${MARK}(?:::\w+)?, ?${MARK}`, 'gi');
const LEVEL = /\b(serializable|repeatable read|read (?:un)?committed)\b/i;

/** Such as `"$user", Billing`. A name in quotes keeps its case. */
const schemasIn = (list: string): string[] =>
  list
    .split(',')
    .map((name) => name.trim())
    .map((name) => (name.startsWith('"') ? name.slice(1, -1) : name.toLowerCase()))
    .filter(Boolean);

export class SessionSettings {
  /** What RESET goes back to. */
  private readonly initial = new Map<string, string>();
  private lasting: Values = {};
  /** What the open transaction set, which a rollback undoes, and what it set only for itself. */
  private uncommitted: Values = {};
  private local: Values = {};

  /** Undefined if it has set none. */
  get carried(): Settings | undefined {
    const { lasting, uncommitted, local } = this;
    if (!(lasting.carried ?? uncommitted.carried ?? local.carried)) return undefined;
    const all = Object.entries({ ...lasting.carried, ...uncommitted.carried, ...local.carried });
    const set = all.flatMap(([name, value]) => (value ? [[name, value] as const] : []));
    return set.length > 0 ? Object.fromEntries(set) : undefined;
  }

  get searchPath(): readonly string[] | undefined {
    return this.valueOf('search_path');
  }

  /** Undefined for PostgreSQL's usual one. */
  get isolation(): string | undefined {
    const level = LEVEL.exec(this.valueOf('default_transaction_isolation') ?? '')?.[0].toUpperCase();
    return level?.startsWith('READ') ? undefined : level;
  }

  startWith(name: string, value: string): void {
    this.initial.set(name.toLowerCase(), value);
    this.set(this.lasting, name.toLowerCase(), value);
  }

  /** Returns the level that it gives to the open transaction alone, if it does. */
  follow({ shape, slots }: Shaped, isInTransaction: boolean): string | undefined {
    const texts = slots.map(([raw = '']) => textOf(raw) ?? '');
    const set = (name: string, value: string, isLocal = false): void => {
      if (isInTransaction) this.set(isLocal ? this.local : this.uncommitted, name.toLowerCase(), value);
      else if (!isLocal) this.set(this.lasting, name.toLowerCase(), value);
    };
    const [, deferring] = DEFER_FOREIGN_KEYS.exec(shape) ?? [];
    const [, which = 'ALL', when] = SET_CONSTRAINTS.exec(shape) ?? [];
    const mode = deferring && /^(1|on|true|yes)$/i.test(texts[0] ?? deferring) ? 'DEFERRED' : when?.toUpperCase();
    if (mode && isInTransaction) (this.local.carried ??= {})[`${CONSTRAINTS} ${which}`] = mode;
    for (const { index } of shape.matchAll(SET_CONFIG)) {
      const [name = '', value = '', isLocal] = texts.slice(shape.slice(0, index).match(MARKS)?.length ?? 0);
      set(name, structuredClone(value), /^t/i.test(isLocal ?? ''));
    }
    const [, reset] = /^(?:reset|discard) (\w+)$/i.exec(shape) ?? [];
    if (reset) set(reset, 'default');
    if (/^set session characteristics .*isolation/i.test(shape)) set('default_transaction_isolation', shape);

    const [, local, name, written] = SET.exec(shape.replace(/^(set (?:\w+ )?)schema /i, '$1search_path = ')) ?? [];
    if (!name) return undefined;
    // After SET, a string is one name, as if it were in double quotes.
    const value = structuredClone(written!.replace(MARKS, () => `"${texts.shift()}"`));
    if (/^transaction_isolation$/i.test(name)) return LEVEL.exec(value)?.[0].toUpperCase();
    set(name, value, local !== undefined);
    return undefined;
  }

  endTransaction(isCommitted: boolean): void {
    const { lasting, uncommitted } = this;
    const carried = uncommitted.carried ? { ...lasting.carried, ...uncommitted.carried } : lasting.carried;
    if (isCommitted) Object.assign(lasting, uncommitted, { carried });
    this.uncommitted = {};
    this.local = {};
  }

  private set(values: Values, name: string, given: string): void {
    const value = /^default$/i.test(given) ? this.initial.get(name) : given;
    if (name === 'search_path') values.search_path = value === undefined ? undefined : schemasIn(value);
    if (name === 'default_transaction_isolation') values.default_transaction_isolation = value;
    if (name === 'all')
      for (const each of [...OTHERS, ...Object.keys(this.carried ?? {})]) this.set(values, each, given);
    if (!CARRIED.test(name)) return;
    (values.carried ??= {})[name] = /^"?([\w. ]+)"?$/.exec(value ?? '')?.[1];
    if (values !== this.local) delete this.local.carried?.[name];
  }

  private valueOf<Name extends keyof Values>(name: Name): Values[Name] {
    return (name in this.local ? this.local : name in this.uncommitted ? this.uncommitted : this.lasting)[name];
  }
}
