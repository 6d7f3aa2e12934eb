// The saved runs, under their applications. They are chosen as files are in a file manager.
import { Fragment, useRef, useState, type KeyboardEvent, type MouseEvent, type ReactNode } from 'react';
import { groupsOf, unique } from '../../core/base/collections.ts';
import { formatDate, plural } from '../../core/base/format.ts';
import { MAX_COMPARED } from '../../core/conclusions/compare.ts';
import { applicationOf } from '../../core/run/digest.ts';
import type { Listed } from '../../core/run/trend.ts';
import { liveStore } from '../state/activity.ts';
import { catalogStore } from '../state/catalog.ts';
import { deleteRuns } from '../state/history.ts';
import { useStore } from '../state/store.ts';
import { attempt } from '../state/toasts.ts';
import { showApplication, showRuns, viewStore } from '../state/view.ts';

interface Props {
  runs: Listed[];
  /** Oldest first, which makes it the baseline. */
  chosen: string[];
  onChoose(ids: string[]): void;
}

export function RunRows({ runs: listed, chosen, onChoose }: Props): ReactNode {
  const view = useStore(viewStore);
  const { ownWorkloads } = useStore(catalogStore);
  const [menu, setMenu] = useState<{ ids: string[]; left: number; top: number }>();
  const anchor = useRef('');
  const { lastRun } = useStore(liveStore);
  // A run has no digest until it has ended.
  const groupOf = ({ id, digest }: Listed): string =>
    (id === lastRun?.id && !digest ? applicationOf(lastRun) : digest?.application) ?? '';
  const groups = groupsOf(listed, groupOf);
  const runs = groups.flat();
  const placeOf = (id: string): number => runs.findIndex((run) => run.id === id);
  const meantBy = (id: string): string[] => (chosen.includes(id) ? chosen : [id]);
  function remove(ids: string[]): void {
    // Or Undo would bring them back ticked, for the next Delete to take along.
    onChoose(chosen.filter((id) => !ids.includes(id)));
    attempt(() => deleteRuns(runs.filter(({ id }) => ids.includes(id))));
  }
  const toggle = (id: string): void =>
    onChoose(chosen.includes(id) ? chosen.filter((each) => each !== id) : [...chosen, id]);

  function pick(id: string, { shiftKey, ctrlKey, metaKey }: MouseEvent | KeyboardEvent): void {
    const [from, to] = [placeOf(anchor.current), placeOf(id)];
    if (shiftKey && from >= 0)
      return onChoose(runs.slice(Math.min(from, to), Math.max(from, to) + 1).map((run) => run.id));
    anchor.current = id;
    if (ctrlKey || metaKey)
      return onChoose(
        chosen.length > 0
          ? unique([...chosen, id]).filter((each) => each !== id || !chosen.includes(id))
          : unique([...view.ids, id]),
      );
    showRuns(id);
  }
  function onKey(id: string, event: KeyboardEvent): void {
    if (event.key === 'Delete' || event.key === 'Backspace') return remove(meantBy(id));
    const place = { ArrowDown: placeOf(id) + 1, ArrowUp: placeOf(id) - 1, Home: 0, End: runs.length - 1 }[event.key];
    const next = runs[place ?? -1];
    if (!next) return;
    event.preventDefault();
    anchor.current ||= id;
    document.getElementById(`run-${next.id}`)?.focus();
    pick(next.id, event);
  }

  const row = ({ id, name, startedAt, status, subject, digest }: Listed, application: string): ReactNode => (
    <li
      key={id}
      className={view.ids.includes(id) ? 'current' : undefined}
      onContextMenu={({ clientX, clientY }) =>
        setMenu({ ids: meantBy(id), left: clientX, top: Math.min(clientY, innerHeight - 110) })
      }
    >
      <input type="checkbox" aria-label={`Compare ${name}`} checked={chosen.includes(id)} onChange={() => toggle(id)} />
      <button
        id={`run-${id}`}
        className="entry"
        title={[name, digest?.headline, subject].filter(Boolean).join('\n')}
        onClick={(event) => pick(id, event)}
        onKeyDown={(event) => onKey(id, event)}
      >
        <span className="one-line">
          {name.startsWith(`${application}: `) ? name.slice(application.length + 2) : name}
        </span>
        {digest?.headline && <small className="said">{digest.headline}</small>}
        <small>
          {formatDate(startedAt)} {status !== 'done' && <b className={`status ${status}`}>{status}</b>}
        </small>
      </button>
    </li>
  );
  return (
    <>
      {groups.map((group) => {
        const name = groupOf(group[0]);
        const isKept = ownWorkloads.some((workload) => workload.name === name);
        return (
          <Fragment key={name}>
            {(isKept || groups.length > 1) && (
              <li className={view.application === name ? 'group current' : 'group'}>
                {isKept ? (
                  <button className="entry" aria-label={`${name}: its page`} onClick={() => showApplication(name)}>
                    {name}
                  </button>
                ) : (
                  <span>{name || 'Other runs'}</span>
                )}
              </li>
            )}
            {group.map((run) => row(run, name))}
          </Fragment>
        );
      })}
      {menu && (
        <li className="holds-menu">
          <div
            ref={(element) => {
              element?.showPopover();
              element?.querySelector('button')?.focus();
            }}
            // Not "auto", which the release of the button that opened it would close.
            popover="manual"
            className="popover context-menu"
            style={{ left: menu.left, top: menu.top }}
            onClick={() => setMenu(undefined)}
            onKeyDown={({ key }) => key === 'Escape' && setMenu(undefined)}
            onBlur={({ currentTarget, relatedTarget }) => currentTarget.contains(relatedTarget) || setMenu(undefined)}
          >
            {menu.ids.length <= MAX_COMPARED && (
              <button onClick={() => showRuns(...menu.ids)}>{menu.ids.length > 1 ? 'Compare them' : 'Open'}</button>
            )}
            <button onClick={() => remove(menu.ids)}>Delete {plural(menu.ids.length, 'run')}</button>
          </div>
        </li>
      )}
    </>
  );
}
