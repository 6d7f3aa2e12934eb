import { EventEmitter } from 'node:events';
import { expect, test } from 'vitest';
import { passSignalsOn } from './runtime.mjs';

test.for([
  ['linux', ['SIGINT']],
  ['win32', []],
])('on %s the launcher outlives Ctrl-C, and sends its child %j', ([platform, expected]) => {
  const launcher = Object.assign(new EventEmitter(), { platform });
  const sent = [];
  passSignalsOn({ kill: (signal) => sent.push(signal) }, launcher);
  expect(launcher.emit('SIGINT')).toBe(true);
  expect(sent).toEqual(expected);
});
