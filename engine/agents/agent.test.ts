// Over a shell on this machine, in a home of the test's own.
import { spawn } from 'node:child_process';
import { existsSync } from 'node:fs';
import { dirname } from 'node:path';
import { afterEach, beforeEach, expect, test } from 'vitest';
import { ROOT, sandbox } from '../../e2e/support/sandbox.ts';
import { openAgent } from './agent.ts';

let box;
beforeEach(() => (box = sandbox()));
afterEach(() => box.remove());

function open(login) {
  const env = {
    ...box.env,
    HOME: box.path(),
    PATH: `${dirname(process.execPath)}:/usr/bin:/bin`,
    KILOHERTZ_COPY: ROOT,
  };
  const transport = { name: 'far', advice: 'Look there.', process: spawn('sh', ['-c', `${login}; exec sh`], { env }) };
  return openAgent(transport, { signal: new AbortController().signal, emit() {} });
}

test("a login script's chatter is passed over, and the copy in an image is used as it is", async () => {
  const agent = await open('echo Welcome; printf "no newline"');
  expect(await agent.peer.call('clock')).toBeGreaterThan(0);
  expect(existsSync(box.path('.cache'))).toBe(false);
  await agent.close();
}, 60_000);

test('a shell that ends, or never stops talking, is reported', async () => {
  await expect(open('echo "No entry." >&2; exit 1')).rejects.toThrow(
    'Cannot start Kilohertz on far: No entry. Look there.',
  );
  await expect(open('head -c 100000 /dev/zero')).rejects.toThrow(/not a shell's/);
}, 60_000);
