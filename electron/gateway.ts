import { ipcMain, type BrowserWindow } from 'electron';
import { problemOf } from '../core/base/errors.ts';
import { OPERATIONS, REQUEST_CHANNEL, type Operation } from '../core/contracts/ipc-names.ts';
import { REQUESTS, type RequestOf, type ResultOf } from '../core/contracts/ipc.ts';
import { validate } from '../core/base/validate.ts';
import { WINDOW_URL } from './window.ts';
import { hidePasswords } from '../core/databases/passwords.ts';

export type Handlers = { [Name in Operation]: (request: RequestOf<Name>) => ResultOf<Name> | Promise<ResultOf<Name>> };

/** The only way in from the window. It checks who is asking, and what they send. */
export function openGateway(window: BrowserWindow, handlers: Handlers): void {
  ipcMain.handle(REQUEST_CHANNEL, async ({ senderFrame }, name: Operation, request: unknown) => {
    if (senderFrame !== window.webContents.mainFrame || senderFrame.url !== WINDOW_URL || !OPERATIONS.includes(name))
      throw new Error('Refused.');
    try {
      return { value: await handlers[name](validate(REQUESTS[name], request) as never) };
    } catch (error) {
      const problem = problemOf(error);
      const typed = Object.values<unknown>(request instanceof Object ? { ...request } : { request })
        .flat()
        .filter((value) => typeof value === 'string');
      return { problem: { ...problem, message: hidePasswords(problem.message, typed) } };
    }
  });
}
