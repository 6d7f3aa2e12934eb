// Brings from conda-forge what Debian has in only one version, or not at all.
import { spawnSync } from 'node:child_process';
import { existsSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { cacheFolder } from '../engine/postgres/account.ts';

/** Returns what `find` finds, given the bin folder that `packages` go into. If they cannot be had, it says so and exits. */
export function bringFromConda<T>(name: string, packages: string[], find: (bin: string) => T | undefined): T {
  const prefix = join(cacheFolder(), name.toLowerCase().replaceAll(' ', '-'));
  const installed = find(join(prefix, 'bin'));
  if (installed) return installed;

  console.error(`Taking ${name} from conda-forge, once, into ${prefix}.`);
  const from = ['--override-channels', '--channel=conda-forge', ...packages];
  rmSync(prefix, { recursive: true, force: true });
  const { status } = spawnSync('micromamba', ['create', '--yes', '--quiet', `--prefix=${prefix}`, ...from], {
    stdio: ['ignore', 'ignore', 'inherit'],
  });
  const fetched = status === 0 && find(join(prefix, 'bin'));
  if (fetched) return fetched;
  rmSync(prefix, { recursive: true, force: true });
  console.error(
    `${name} is not installed, and micromamba could not fetch it. Install micromamba, or install ${name} and put its bin folder on the PATH.`,
  );
  process.exit(1);
}

const KUBERNETES = '1.34';
const CONTROL_PLANE = ['kube-apiserver', 'kube-controller-manager', 'kube-scheduler', 'kubectl', 'etcd'];

/** The folder of a control plane's programs. */
export function bringKubernetes(): string {
  const packages = [`kubernetes-server=${KUBERNETES}`, `kubernetes-client=${KUBERNETES}`, 'etcd'];
  return bringFromConda(`Kubernetes ${KUBERNETES}`, packages, (bin) =>
    [bin, ...process.env.PATH!.split(':')].find((folder) =>
      CONTROL_PLANE.every((name) => existsSync(join(folder, name))),
    ),
  );
}
