import { expect, test } from 'vitest';
import { sshLaunch } from './ssh.ts';

test('on Windows, ssh shares a terminal to ask on, and opens no window where there is none', () => {
  expect(sshLaunch(['host'], 'win32', true)).toEqual(['ssh', ['host'], { windowsHide: false }]);
  expect(sshLaunch(['host'], 'win32', false)).toEqual(['ssh', ['host'], { windowsHide: true }]);
});
