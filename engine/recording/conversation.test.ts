import { expect, test } from 'vitest';
import { Conversation } from './conversation.ts';
import { frame } from './frames.ts';

const simple = (sql) => [frame('Q', `${sql}\0`)];
const extended = (sql) => [
  frame('P', `\0${sql}\0\0\0`),
  frame('B', '\0'.repeat(8)),
  frame('E', '\0'.repeat(5)),
  frame('S'),
];

test.each([simple, extended])('every request that was sent and never answered is recorded: %#', (request) => {
  const lines = [];
  const conversation = new Conversation({ type: 'open', connection: 1 }, {}, { hear: (line) => lines.push(line) });
  const sent = ['SELECT 1', 'SELECT 2', 'SELECT 3'];
  const [ready, asked] = [frame('Z', 'I'), Buffer.concat(sent.flatMap(request))];
  conversation.fromServer(ready, ready.length, 1);
  conversation.fromClient(asked, asked.length, 2);
  conversation.close(3);
  const statements = lines.filter(({ type }) => type === 'statement');
  expect(statements.map(({ sql, error, joined }) => [sql, error.code, joined])).toEqual(
    sent.map((sql) => [sql, '08006', undefined]),
  );
});
