// What keeps a Job's pods from running, in the cluster's own words.
import { oneLine } from '../../core/base/text.ts';
import { START_SECONDS, type Resource } from '../../core/plan/job-manifest.ts';

/** Long enough for an autoscaler to have said that it is adding a node. */
const PATIENCE_SECONDS = 15;
/** The kubelet pulls again after 10 s, and after 20 s more. */
const PULL_PATIENCE_SECONDS = 45;
const FAILED_PULLS = ['ErrImagePull', 'ImagePullBackOff'];
const USUAL_WAITS = ['ContainerCreating', 'PodInitializing'];

interface Said {
  reason?: string;
  message?: string;
}

/** A Job, a pod or an event. */
export interface Item extends Said {
  kind: string;
  metadata: { name: string };
  spec?: { nodeName?: string };
  status?: Said & {
    phase?: string;
    conditions?: (Said & { type: string; status: string })[];
    containerStatuses?: { state?: { waiting?: Said; terminated?: Said & { exitCode: number } } }[];
  };
}

export interface Trouble {
  words: string;
  fix: string;
  /** How long it may last before the Job is given up on. */
  patienceSeconds: number;
}

function troubleOf(item: Item, isScalingUp: boolean): Trouble | undefined {
  const { kind, metadata, status = {} } = item;
  const trouble = ({ reason, message }: Said, fix: string, patienceSeconds = 0): Trouble => ({
    words: oneLine([kind !== 'Event' && `${kind} ${metadata.name}`, reason, message].filter(Boolean).join(': '), 800),
    fix,
    patienceSeconds,
  });
  const condition = (wanted: string[], value: string): Said | undefined =>
    status.conditions?.find((each) => wanted.includes(each.type) && each.status === value);
  const { waiting, terminated } = status.containerStatuses?.[0]?.state ?? {};
  const failure = condition(['Failed', 'FailureTarget', 'DisruptionTarget'], 'True');
  const unscheduled = condition(['PodScheduled'], 'False');

  if (kind === 'Event')
    return item.reason === 'FailedCreate' ? trouble(item, "Check the namespace's quota and policies.", 3) : undefined;
  if (failure) return trouble(failure, 'Check the cluster, or give a longer deadline= in the URL.');
  if (status.reason) return trouble(status, 'Check the node.');
  if (terminated) return trouble({ message: `exit code ${terminated.exitCode}`, ...terminated }, 'Check the image.');
  if (waiting && !USUAL_WAITS.includes(waiting.reason ?? ''))
    return trouble(
      waiting,
      'Give an image that the cluster can pull, with --image.',
      FAILED_PULLS.includes(waiting.reason ?? '') ? PULL_PATIENCE_SECONDS : 0,
    );
  if (unscheduled)
    return trouble(
      unscheduled,
      'Ask for fewer pods, or less cpu= or memory= in the URL.',
      isScalingUp ? START_SECONDS : PATIENCE_SECONDS,
    );
  return undefined;
}

/** What a quota wants a limit on before it lets the pods be made. */
export const limitsDemanded = (items: readonly Item[]): Resource[] =>
  (['cpu', 'memory'] as const).filter((resource) =>
    items.some(
      ({ reason, message = '' }) =>
        reason === 'FailedCreate' && new RegExp(`must specify .*limits\\.${resource}`).test(message),
    ),
  );

/** The trouble that is the least worth waiting out. A pod's says more than its Job's. */
export function troubleIn(items: readonly Item[]): Trouble | undefined {
  const isScalingUp = items.some(({ reason }) => reason === 'TriggeredScaleUp' || reason === 'Nominated');
  return items
    .toSorted((a, b) => Number(b.kind === 'Pod') - Number(a.kind === 'Pod'))
    .flatMap((item) => troubleOf(item, isScalingUp) ?? [])
    .sort((a, b) => a.patienceSeconds - b.patienceSeconds)[0];
}
