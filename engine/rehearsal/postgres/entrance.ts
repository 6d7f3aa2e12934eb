// A command reaches PostgreSQL through the recorder's proxy, which tells of each statement as it starts and ends.
import type { PostgresLogin } from '../../../core/databases/postgres-client.ts';
import type { ChangeError } from '../../../core/modes/rehearsal/record.ts';
import { controlOf } from '../../../core/script/classify.ts';
import { wordsOf } from '../../../core/script/scan.ts';
import { tokenize } from '../../../core/script/tokens.ts';
import type { Listener } from '../../recording/format.ts';
import { startProxy } from '../../recording/proxy.ts';
import type { Entrance } from '../stage.ts';

type End = (inTransaction: boolean, error?: ChangeError) => Promise<void>;

export async function proxyEntrance(
  login: PostgresLogin,
  searchPath: string | undefined,
  begin: (sql: string, backendPid: number) => End,
): Promise<Entrance> {
  const sessions = new Map<string | number, { inTransaction: boolean; end?: End }>();
  let ending: Promise<unknown> = Promise.resolve();
  let wasUsed = false;
  const listener: Listener = {
    started({ connection, sql, backendPid = 0 }) {
      wasUsed = true;
      sessions.set(connection, {
        inTransaction: false,
        ...sessions.get(connection),
        end: begin(sql.trim(), backendPid),
      });
    },
    hear(line) {
      const session = line.type === 'statement' && sessions.get(line.connection);
      if (!session) return;
      const control = controlOf(wordsOf(tokenize(line.sql.slice(0, 200), 'postgres')));
      if (control) session.inTransaction = control === 'begin';
      const error = line.error && { code: line.error.code ?? '', message: line.error.message };
      // A look that fails means a lost server, of which the clients will tell.
      ending = Promise.allSettled([ending, session.end?.(session.inTransaction, error)]).then(() => {});
      session.end = undefined;
    },
  };
  const options = [login.options, searchPath && `-c search_path=${searchPath.replace(/[\\ ]/g, '\\$&')}`];
  const proxy = await startProxy([{ ...login, options: options.filter(Boolean).join(' ') }], listener);
  return {
    environment: { ...proxy.environment, KILOHERTZ_DB: proxy.environment.DATABASE_URL },
    secrets: [proxy.environment.PGPASSWORD ?? ''].flatMap((secret) =>
      secret ? [secret, encodeURIComponent(secret)] : [],
    ),
    wasUsed: () => ending.then(() => wasUsed),
    [Symbol.asyncDispose]: () => proxy.close(),
  };
}
