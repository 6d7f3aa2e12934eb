import { useEffect, useMemo, useState } from 'react';
import { InputError, messageOf } from '../../core/base/errors.ts';
import { formatBytes, plural } from '../../core/base/format.ts';
import { MAX_RUN_FILE_BYTES } from '../../core/run/file.ts';
import type { Run, RunSummary } from '../../core/run/run.ts';
import type { Listed } from '../../core/run/trend.ts';
import { call } from '../api.ts';
import { Store, useStore } from './store.ts';
import { attempt, toast } from './toasts.ts';
import { showRuns, showStart, viewStore } from './view.ts';

export const historyStore = new Store<Listed[]>([]);
/** Counts imports, which can mend a run and leave its row in the list as it was. */
const importsStore = new Store(0);

export const refreshHistory = (): void => attempt(async () => historyStore.set(await call('listRuns')));

export const annotateRun = ({ id }: Run, words: { name?: string; notes?: string }): void =>
  attempt(() => call('annotateRun', { id, ...words }).then(refreshHistory));

export async function deleteRuns(runs: readonly Pick<Run, 'id' | 'name'>[]): Promise<void> {
  const forEach = (operation: 'deleteRun' | 'restoreRun'): Promise<unknown> =>
    Promise.all(runs.map(({ id }) => call(operation, id))).finally(refreshHistory);
  await forEach('deleteRun');
  if (runs.some(({ id }) => viewStore.value.ids.includes(id))) showStart();
  toast({
    text: `Deleted ${runs.length > 1 ? plural(runs.length, 'run') : `"${runs[0]?.name}"`}.`,
    undo: () => forEach('restoreRun'),
  });
}

/** With no file, the user is asked for one. */
export async function importRuns(file?: File): Promise<void> {
  if (file && file.size > MAX_RUN_FILE_BYTES)
    throw new InputError(`${file.name} is too large: the limit is ${formatBytes(MAX_RUN_FILE_BYTES)}.`);
  const dropped = file && { name: file.name, bytes: new Uint8Array(await file.arrayBuffer()) };
  const imported = await call('importRuns', dropped);
  if (!imported[0]) return;
  const added = imported.filter(({ isNew }) => isNew).length;
  toast({ text: added > 0 ? `Imported ${plural(added, 'run')}.` : 'That run is already in the history.' });
  importsStore.set(importsStore.value + added);
  refreshHistory();
  showRuns(imported[0].id);
}

export interface Unreadable extends Pick<Run, 'id' | 'name'> {
  reason: string;
}

/** The runs with these ids, loaded again whenever the list changes their rows. Until then, the ones before. */
export function useRuns(ids: readonly string[]): { saved: Run[]; unreadable: Unreadable[] } {
  const list = useStore(historyStore);
  const imports = useStore(importsStore);
  const [loaded, setLoaded] = useState<(Run | Unreadable)[]>([]);
  const wanted = JSON.stringify(
    ids.map((id) => ({ id, name: id, ...list.find((row) => row.id === id), digest: undefined })),
  );
  useEffect(() => {
    let isCurrent = true;
    const load = ({ id, name }: RunSummary): Promise<Run | Unreadable> =>
      call('loadRun', id).then(
        (json) => JSON.parse(json) as Run,
        (error: unknown) => ({ id, name, reason: messageOf(error) }),
      );
    void Promise.all((JSON.parse(wanted) as RunSummary[]).map(load)).then((runs) => isCurrent && setLoaded(runs));
    return () => void (isCurrent = false);
  }, [wanted, imports]);
  return useMemo(
    () => ({
      saved: loaded.filter((run): run is Run => !('reason' in run)),
      unreadable: loaded.filter((run) => 'reason' in run),
    }),
    [loaded],
  );
}
