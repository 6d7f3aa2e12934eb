import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { ROOT } from './tools.ts';

export interface Manifest {
  name: string;
  version: string;
  license?: string;
  dependencies?: Record<string, string>;
  optionalDependencies?: Record<string, string>;
}

export const manifestIn = (folder: string): Manifest =>
  JSON.parse(readFileSync(join(folder, 'package.json'), 'utf8')) as Manifest;

/** The folders, relative to the root, of these packages and all that they need on this platform. */
export function withDependencies(names: readonly string[]): string[] {
  const folders = new Set(names.map((name) => `node_modules/${name}`));
  for (const folder of folders) {
    const { dependencies, optionalDependencies } = manifestIn(join(ROOT, folder));
    for (const name of Object.keys({ ...dependencies, ...optionalDependencies })) {
      const found = [`${folder}/node_modules/${name}`, `node_modules/${name}`].find((path) =>
        existsSync(join(ROOT, path)),
      );
      if (found && !name.startsWith('@types/')) folders.add(found);
    }
  }
  return [...folders].sort();
}

export const runtimeDependencies = (): string[] =>
  Object.keys(manifestIn(ROOT).dependencies!).filter((name) => name !== 'electron');
