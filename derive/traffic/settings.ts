// The two settings of a session that change what its statements do: where it looks for tables, and its isolation level.
import { MARK, textOf, type Shaped } from '../queries/shapes.ts';

interface Values {
  search_path?: readonly string[];
  default_transaction_isolation?: string;
}

const MARKS = new RegExp(MARK, 'g');
const SET =
  /^set (?:session |(local) )?(search_path|default_transaction_isolation|transaction_isolation) ?(?:=|to ) ?(.*)/i;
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
  private lasting: Values = {};
  /** What the open transaction set, which a rollback undoes, and what it set only for itself. */
  private uncommitted: Values = {};
  private local: Values = {};

  get searchPath(): readonly string[] | undefined {
    return this.valueOf('search_path');
  }

  /** Undefined for the server's usual one. */
  get isolation(): string | undefined {
    const level = LEVEL.exec(this.valueOf('default_transaction_isolation') ?? '')?.[0].toUpperCase();
    return level?.startsWith('READ') ? undefined : level;
  }

  /** Returns the level that it gives to the open transaction alone, if it does. */
  follow({ shape, slots }: Shaped, isInTransaction: boolean): string | undefined {
    const texts = slots.map(([raw = '']) => textOf(raw) ?? '');
    const set = (name: string, value: string, isLocal = false): void => {
      if (isLocal && !isInTransaction) return;
      const values = isLocal ? this.local : isInTransaction ? this.uncommitted : this.lasting;
      const isDefault = /^default$/i.test(value);
      if (/^(search_path|all)$/i.test(name)) values.search_path = isDefault ? undefined : schemasIn(value);
      if (/^(default_transaction_isolation|all)$/i.test(name)) values.default_transaction_isolation = value;
    };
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
    if (/^transaction_/i.test(name)) return LEVEL.exec(value)?.[0].toUpperCase();
    set(name, value, local !== undefined);
    return undefined;
  }

  endTransaction(isCommitted: boolean): void {
    if (isCommitted) Object.assign(this.lasting, this.uncommitted);
    this.uncommitted = {};
    this.local = {};
  }

  private valueOf<Name extends keyof Values>(name: Name): Values[Name] {
    return (name in this.local ? this.local : name in this.uncommitted ? this.uncommitted : this.lasting)[name];
  }
}
