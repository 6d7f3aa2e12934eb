// The app's main process. It owns the runs, so that they outlast the window, and trusts nothing that the window sends.
import { app, dialog, type BrowserWindow } from 'electron';
import { messageOf } from '../core/base/errors.ts';
import { EVENT_CHANNEL } from '../core/contracts/ipc-names.ts';
import type { AppEvent } from '../core/contracts/ipc.ts';
import {
  EngineClient,
  endThreads,
  History,
  homePath,
  Library,
  makeWritableFolder,
  removeLeftovers,
} from '../engine/index.ts';
import { openGateway } from './gateway.ts';
import { createHandlers } from './handlers.ts';
import { installMenu } from './menu.ts';
import { Recorder } from './recorder.ts';
import { Runner } from './runner.ts';
import { createWindow, registerScheme } from './window.ts';

const HISTORY_POLL_MS = 1500;

/** Tells the window of what command lines save, and of a run whose process has died. */
function watchHistory(history: History, runner: Runner, send: (event: AppEvent) => void): NodeJS.Timeout {
  let seen = history.revision;
  return setInterval(() => {
    if (runner.activity.current) return;
    const wasInterrupted = history.noticeInterruptions();
    if (wasInterrupted || seen !== history.revision) send({ type: 'history' });
    seen = history.revision;
  }, HISTORY_POLL_MS);
}

function start(): void {
  // Kept for the next window that loads, since the one that should hear of these may not exist yet.
  const notices: string[] = [];
  const history = new History((notice) => {
    notices.push(notice);
    setImmediate(() => send({ type: 'damage' }));
  });
  const library = new Library(history.database);
  const window: BrowserWindow = createWindow(library, () =>
    notices.push('The window crashed and has been reloaded. Any run carried on meanwhile.'),
  );
  const send = (event: AppEvent): void => {
    if (!window.isDestroyed() && !window.webContents.isCrashed()) window.webContents.send(EVENT_CHANNEL, event);
  };
  const engine = new EngineClient(history);
  const runner = new Runner(engine, send, () => !window.isDestroyed() && window.isFocused());
  const recorder = new Recorder(send);
  openGateway(window, createHandlers(window, history, library, engine, runner, recorder, notices));
  installMenu((command) => send({ type: 'menu', command }));
  const watch = watchHistory(history, runner, send);
  void removeLeftovers();

  app.on('second-instance', () => window.show());
  app.on('window-all-closed', () => app.quit());
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(signal, () => app.quit());
  app.once('will-quit', (event) => {
    event.preventDefault();
    clearInterval(watch);
    void Promise.all([runner.stop(), recorder.stop()])
      .then(endThreads)
      .finally(() => {
        history.close();
        app.exit();
      });
  });
}

try {
  makeWritableFolder(homePath('window'));
  app.setPath('userData', homePath('window'));
} catch {
  // Electron would quit without a word. With its usual folder, a read-only history can still be looked at.
}
// Windows shows notifications only for an app with the id of its installer.
if (process.platform === 'win32') app.setAppUserModelId('app.kilohertz');
registerScheme();
// For the window alone. Left to itself it piles up over 100 MB of old charts, and then sweeps them inside a sample.
app.commandLine.appendSwitch('js-flags', '--max-semi-space-size=4 --heap-growing-percent=30');
if (app.requestSingleInstanceLock()) {
  app
    .whenReady()
    .then(start)
    .catch((error: unknown) => {
      dialog.showErrorBox('Kilohertz cannot start', messageOf(error));
      app.exit(1);
    });
} else {
  app.quit();
}
