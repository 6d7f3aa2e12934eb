import { contextBridge, ipcRenderer } from 'electron';
import { EVENT_CHANNEL, OPERATIONS, REQUEST_CHANNEL } from '../core/ipc-names.ts';
import type { AppEvent } from '../core/ipc.ts';

contextBridge.exposeInMainWorld('kilohertz', {
  ...Object.fromEntries(
    OPERATIONS.map((name) => [name, (request: unknown) => ipcRenderer.invoke(REQUEST_CHANNEL, name, request)]),
  ),

  subscribe(listener: (event: AppEvent) => void): () => void {
    const relay = (_: unknown, event: AppEvent): void => listener(event);
    ipcRenderer.on(EVENT_CHANNEL, relay);
    return () => void ipcRenderer.off(EVENT_CHANNEL, relay);
  },
});
