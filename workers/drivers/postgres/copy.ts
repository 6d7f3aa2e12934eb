import type { Writable } from 'node:stream';
import type { Connection, ResultSet, Rows } from '../connection.ts';
import { adHoc, execute } from '../query.ts';
import { COPY_DONE, copyData } from './messages.ts';

/** Runs SQL that has a COPY … FROM stdin. The rows follow at once, since a server that refuses it discards them. */
export async function copyIn(connection: Connection, socket: Writable, sql: string, rows: Rows): Promise<ResultSet[]> {
  let hasEnded = false;
  let wake = (): void => {};
  const results = execute(connection, adHoc(sql), []);
  results.catch(() => ((hasEnded = true), wake()));
  try {
    for await (const block of rows) {
      if (hasEnded) return await results;
      await new Promise<void>((resolve) => {
        wake = resolve;
        socket.write(copyData(block), () => resolve());
      });
    }
  } catch (error) {
    // The server is still waiting for rows, and must not keep those that it has.
    if (!hasEnded) connection.close();
    throw error;
  }
  if (!hasEnded) socket.write(COPY_DONE);
  return results;
}
