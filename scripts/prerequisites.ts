import { spawnSync } from 'node:child_process';
import { electronPath, missingLibraries } from '../cli/electron-binary.ts';
import { findPrograms, installAdvice } from '../engine/postgres/programs.ts';

const isInstalled = (program: string): boolean => !spawnSync(program, ['--version']).error;

function electronLibraries(): string[] {
  // Debian 13 and Ubuntu 24.04 renamed two of these.
  const named = (name: string): string =>
    spawnSync('apt-cache', ['show', `${name}t64`]).status === 0 ? `${name}t64` : name;
  return [named('libgtk-3-0'), named('libasound2'), 'libnss3', 'libgbm1'];
}

function missingPackages(programs: Record<string, string>): string[] {
  const wanted = process.platform === 'linux' ? { ...programs, Xvfb: 'xvfb', xauth: 'xauth' } : programs;
  return [
    ...Object.entries(wanted).flatMap(([program, name]) => (isInstalled(program) ? [] : [name])),
    ...(findPrograms() ? [] : ['postgresql']),
    ...(missingLibraries(electronPath(console.error)).length > 0 ? electronLibraries() : []),
  ];
}

/** Installs what the tests or benchmarks lack, where that needs no password. Otherwise prints the one command that does. */
export function bringPrerequisites(programs: Record<string, string>): void {
  if (missingPackages(programs).length === 0) return;
  const asRoot =
    process.getuid?.() === 0 ? [] : spawnSync('sudo', ['-n', 'true']).status === 0 ? ['sudo', '-n'] : undefined;
  if (asRoot && isInstalled('apt-get')) {
    const apt = (...words: string[]): unknown =>
      spawnSync('env', [...asRoot, 'env', 'DEBIAN_FRONTEND=noninteractive', 'apt-get', '-qq', ...words], {
        stdio: ['ignore', 'ignore', 'inherit'],
      });
    apt('update');
    console.error(`Installing ${missingPackages(programs).join(', ')}.`);
    apt('install', '-y', ...missingPackages(programs));
  }
  const missing = missingPackages(programs);
  if (missing.length === 0) return;
  const advice = isInstalled('apt-get')
    ? `Run: sudo apt-get install ${missing.join(' ')}`
    : missing.includes('postgresql')
      ? installAdvice()
      : 'Install them with your package manager.';
  console.error(`These are missing: ${missing.join(', ')}. ${advice}`);
  process.exit(1);
}
