import { writeFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { compile } from '../../../core/script/program.ts';
import { ownWait } from '../../../core/why/wait-names.ts';
import { WhyProbe } from './index.ts';
import { waitInSqlite } from './linux.ts';
import { Looks } from './looks.ts';
import { statementMatcher } from './statement-matcher.ts';
import { CALL_COUNT } from '../../../core/contracts/activity.ts';
import { activities, answerWatcher, countCall, isCallAskedAbout } from '../../../workers/runtime/activity.ts';
import { FlushQuestion } from './flush-question.ts';

test.each([
  ['running', 'x64', 'computing'],
  ['74 0x13 0x0 0x0', 'x64', 'flush'],
  ['82 0x13 0x0 0x0', 'arm64', 'flush'],
  ['230 0x0 0x0', 'x64', 'busy'],
  ['115 0x0 0x0', 'arm64', 'busy'],
  ['-1 0x7f 0x7f', 'x64', 'page-fault'],
  ['74 0x13 0x0 0x0', 'arm64', 'call'],
  ['74 0x13 0x0 0x0', 'riscv64', 'call'],
  [undefined, 'x64', 'call'],
])('%s on %s is %s', (syscall, architecture, wait) => {
  expect(waitInSqlite(syscall, architecture)).toBe(wait);
});

test('each look stands for an equal part of the time, those that saw nobody too', () => {
  const looks = new Looks();
  for (const clients of [3, 1]) looks.add(ownWait('busy', clients, 2));
  looks.count = 4;
  expect([looks.waitsOver(1000), looks.sightings]).toEqual([[ownWait('busy', 1000, 2)], 4]);
});

test("a backend's text is traced to its statement, bound, written in or cut short", () => {
  const long = `SELECT '${'x'.repeat(2000)}', :id`;
  const lines = [
    '\\set id 1',
    'SELECT a FROM t WHERE id = :id;',
    'SELECT a FROM t WHERE id = :id FOR UPDATE;',
    `${long};`,
  ];
  const { statements } = compile([{ name: 'a', text: lines.join('\n') }], { dialect: 'postgres', variables: {} });
  const texts = [
    statements[0].sql,
    statements[1].sql,
    'SELECT a FROM t WHERE id = 7',
    'SET LOCAL transaction_read_only = on; SELECT a FROM t WHERE id = 7 FOR UPDATE',
    long.slice(0, 1023),
    'SELECT b FROM other',
  ];
  expect(texts.map(statementMatcher(statements))).toEqual([0, 1, 0, 1, 2, undefined]);
});

test('a running thread was flushing only if its call commits with nothing more written', () => {
  const question = new FlushQuestion({ activities, procPath: '/proc/thread-self', emptyCallMs: 0 });
  const answerAfter = (rest) => {
    countCall(3);
    for (const clients of [1, 2]) question.ask(activities[CALL_COUNT], clients, 3);
    expect(isCallAskedAbout()).toBe(true);
    rest();
    return question.takeAnswer()?.clients;
  };
  const write = () => writeFileSync('/dev/null', 'a page');
  expect([answerWatcher, () => (write(), answerWatcher()), () => {}].map(answerAfter)).toEqual([
    3,
    undefined,
    undefined,
  ]);
});

test('a request counts once, though the load ended just before its server was read', async () => {
  const thread = (role, ...waits) => ({
    role,
    waits,
    watchedMs: 1000,
    sightings: 9,
    clients: 8,
    calls: 0,
    emptyCallMs: 0,
  });
  const probe = await WhyProbe.open({}, {});
  probe.step([thread('clients', ownWait('busy', 5000)), thread('listener')]);
  probe.step([thread('load', ownWait('request', 5200))]);
  expect(probe.total.waits).toMatchObject([
    { name: 'busy', ms: 5000 },
    { name: 'http', ms: 200 },
  ]);
});
