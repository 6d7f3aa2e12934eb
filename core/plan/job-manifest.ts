// The Kubernetes Job that gives a run its pods. A pod is only a shell that waits to be attached to: it opens no port, and
// the manifest holds nothing of the plan, so no password either.
import { guessRunMs } from './load.ts';
import { InputError } from '../base/errors.ts';
import { parseLoadSource, type Cluster } from './machines.ts';
import type { Plan } from './plan.ts';
import type { Series } from '../run/run.ts';

export const DEFAULT_IMAGE = 'node:24-slim';
/** How long pods may take to be scheduled and pulled. */
export const START_SECONDS = 300;
const TTL_SECONDS = 10;
const SHORTEST_DEADLINE_MS = 3_600_000;
/** The guess knows nothing of seeding, or of a slow server. */
const DEADLINE_PER_GUESS = 5;
const NOBODY = 65534;

export type Resource = 'cpu' | 'memory';

/** Each of `limited` gets a limit as large as its request. */
export function jobManifest(
  cluster: Cluster,
  plan: Plan,
  series: readonly Series[],
  name: string,
  limited: readonly Resource[] = [],
): object {
  const { namespace, pods, cpu, memory } = cluster;
  const deadlineMs = cluster.deadlineMs ?? SHORTEST_DEADLINE_MS + DEADLINE_PER_GUESS * guessRunMs(plan, series);
  const labels = { 'app.kubernetes.io/name': 'kilohertz', 'app.kubernetes.io/instance': name };
  const agent = {
    name: 'agent',
    image: plan.image ?? DEFAULT_IMAGE,
    // The first line is the sign that somebody has attached. A pod that nobody comes for ends by itself.
    command: ['sh', '-c', `timeout ${2 * START_SECONDS} sh -c 'read line' && exec sh`],
    // Its input closes when we detach, however that comes about.
    stdin: true,
    stdinOnce: true,
    env: [{ name: 'HOME', value: '/tmp' }],
    volumeMounts: [{ name: 'tmp', mountPath: '/tmp' }],
    // No limit unless a quota demands one: that on CPU pauses the clients, which passes for the server's latency.
    resources: {
      requests: { cpu, memory },
      ...(limited.length > 0 && { limits: Object.fromEntries(limited.map((each) => [each, cluster[each]])) }),
    },
    securityContext: { allowPrivilegeEscalation: false, readOnlyRootFilesystem: true, capabilities: { drop: ['ALL'] } },
  };
  return {
    apiVersion: 'batch/v1',
    kind: 'Job',
    metadata: { name, namespace, labels },
    spec: {
      completionMode: 'Indexed',
      completions: pods,
      parallelism: pods,
      backoffLimit: 0,
      activeDeadlineSeconds: Math.max(1, Math.ceil(deadlineMs / 1000)),
      ttlSecondsAfterFinished: TTL_SECONDS,
      template: {
        metadata: { labels },
        spec: {
          restartPolicy: 'Never',
          terminationGracePeriodSeconds: 5,
          automountServiceAccountToken: false,
          enableServiceLinks: false,
          securityContext: {
            runAsNonRoot: true,
            runAsUser: NOBODY,
            runAsGroup: NOBODY,
            seccompProfile: { type: 'RuntimeDefault' },
          },
          topologySpreadConstraints: [
            {
              maxSkew: 1,
              topologyKey: 'kubernetes.io/hostname',
              whenUnsatisfiable: 'ScheduleAnyway',
              labelSelector: { matchLabels: labels },
            },
          ],
          containers: [agent],
          volumes: [{ name: 'tmp', emptyDir: {} }],
        },
      },
    },
  };
}

/** What a run of this plan would create, as one list that kubectl reads. A run's Jobs have random names. */
export function manifestsText(plan: Plan, series: readonly Series[]): string {
  const clusters = (plan.loadFrom ?? []).map(parseLoadSource).filter((source) => source.kind === 'kubernetes');
  if (clusters.length === 0)
    throw new InputError('This plan has no pods. Add --load-from kubernetes://NAMESPACE?pods=N.', 'loadFrom');
  const items = clusters.map((cluster, index) => jobManifest(cluster, plan, series, `kilohertz-${index + 1}`));
  return `${JSON.stringify({ apiVersion: 'v1', kind: 'List', items }, null, 2)}\n`;
}
