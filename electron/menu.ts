import { join } from 'node:path';
import { app, Menu, shell, type MenuItemConstructorOptions } from 'electron';
import type { MenuCommand } from '../core/contracts/ipc-names.ts';
import { PACKAGE_ROOT } from '../engine/index.ts';

const openManual = (): void => void shell.openPath(join(PACKAGE_ROOT, 'docs', 'README.md'));

export function installMenu(send: (command: MenuCommand) => void): void {
  const item = (label: string, id: MenuCommand, accelerator?: string): MenuItemConstructorOptions => ({
    id,
    label,
    accelerator,
    click: () => send(id),
  });
  // The window handles these keys itself, so that an open dialog can keep them.
  const shownOnly = { registerAccelerator: false };
  const separator = { type: 'separator' } as const;
  app.setAboutPanelOptions({ applicationName: 'Kilohertz', applicationVersion: app.getVersion() });
  Menu.setApplicationMenu(
    Menu.buildFromTemplate([
      ...(process.platform === 'darwin' ? [{ role: 'appMenu' } as const] : []),
      {
        label: '&File',
        submenu: [
          item('New Workload…', 'new-workload', 'CmdOrCtrl+N'),
          item('Open Plan…', 'open-plan', 'CmdOrCtrl+O'),
          item('Save Plan As…', 'save-plan', 'CmdOrCtrl+S'),
          item('Save Plan with Data As…', 'save-plan-with-data'),
          separator,
          item('Import Runs…', 'import', 'CmdOrCtrl+I'),
          separator,
          { role: process.platform === 'darwin' ? 'close' : 'quit' },
        ],
      },
      { role: 'editMenu' },
      {
        label: '&Run',
        submenu: [
          { ...item('Run', 'run', 'CmdOrCtrl+Enter'), ...shownOnly },
          { ...item('Stop', 'stop', 'CmdOrCtrl+.'), ...shownOnly },
          separator,
          item('Copy as Command', 'copy-command', 'CmdOrCtrl+Shift+C'),
          item('Copy as Command with Data', 'copy-command-with-data'),
        ],
      },
      {
        label: '&View',
        submenu: [
          { role: 'reload' },
          separator,
          { role: 'resetZoom' },
          { role: 'zoomIn' },
          { role: 'zoomOut' },
          separator,
          { role: 'togglefullscreen' },
        ],
      },
      {
        role: 'help',
        submenu: [
          { label: 'Manual', accelerator: 'F1', click: openManual },
          item('This Machine…', 'doctor'),
          { role: 'about' },
        ],
      },
    ]),
  );
}
