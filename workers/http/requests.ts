import { HEALTH_PATH, routeOf } from '../../core/contracts/route.ts';
import type { Scope } from '../../core/script/scope.ts';
import { SET } from '../../core/script/steps.ts';
import { toText } from '../../core/script/value.ts';
import type { Workload } from '../../core/plan/workload.ts';
import type { RunnableProgram } from '../clients/program.ts';
import { evaluate } from '../clients/variables.ts';

export type RequestBuilder = (scope: Scope) => Buffer;

type Server = Pick<URL, 'host' | 'username'>;

function requestBytes(method: string, path: string, { host, username }: Server, body = ''): Buffer {
  const token = username && `Authorization: Bearer ${username}\r\n`;
  const bodyHeaders =
    method === 'GET' ? '' : `Content-Type: application/json\r\nContent-Length: ${Buffer.byteLength(body)}\r\n`;
  return Buffer.from(`${method} ${path} HTTP/1.1\r\nHost: ${host}\r\n${token}${bodyHeaders}\r\n${body}`);
}

export const healthRequest = (server: Server): Buffer => requestBytes('GET', HEALTH_PATH, server);

/** One builder for each script. A route's parameters come from the `\set` lines that open its script. */
export function requestBuilders(workload: Workload, program: RunnableProgram, url: URL): RequestBuilder[] {
  // A URL works out its parts each time that they are read.
  const server = { host: url.host, username: url.username };
  const always =
    (bytes: Buffer): RequestBuilder =>
    () =>
      bytes;
  if (program.scripts.length === 0) return [always(healthRequest(server))];
  return program.scripts.map((steps, script) => {
    const { method, path, parameters } = routeOf(workload, script);
    const names = Object.keys(parameters);
    if (names.length === 0) return always(requestBytes(method, path, server));
    const firstOther = steps.findIndex(({ kind }) => kind !== SET);
    const opening = firstOther < 0 ? steps : steps.slice(0, firstOther);
    const segments = path.split('/').slice(1);
    const inBody = names.filter((name) => !segments.includes(`:${name}`));
    return (scope) => {
      for (const step of opening) scope.variables[step.slot] = evaluate(step, scope);
      const valueOf = (name: string): string => toText(scope.variables[program.slots.find(name) ?? -1] ?? null);
      let filled = '';
      for (const segment of segments)
        filled += `/${segment.startsWith(':') ? encodeURIComponent(valueOf(segment.slice(1))) : segment}`;
      const body =
        method === 'GET' ? '' : JSON.stringify(Object.fromEntries(inBody.map((name) => [name, valueOf(name)])));
      return requestBytes(method, filled, server, body);
    };
  });
}
