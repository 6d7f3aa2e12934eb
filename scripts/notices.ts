import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { groupsOf } from '../core/collections.ts';
import { ROOT } from './tools.ts';

/** Built into the window, though npm knows them as development dependencies. */
const IN_THE_WINDOW = [
  'react',
  'react-dom',
  'react-is',
  'recharts',
  'codemirror',
  '@codemirror/lang-sql',
  '@expo-google-fonts/inter',
];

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

export function noticesText(): string {
  const packages = withDependencies([...runtimeDependencies(), ...IN_THE_WINDOW]).map((folder) => {
    const { name, license } = manifestIn(join(ROOT, folder));
    const files = readdirSync(join(ROOT, folder)).filter((file) => /^licen[sc]e/i.test(file));
    const text = files
      .map((file) =>
        readFileSync(join(ROOT, folder, file), 'utf8')
          .replaceAll('\r', '')
          .trim(),
      )
      .join('\n\n');
    return { name, text: text || `Licensed under ${license}.` };
  });
  const sections = groupsOf(packages, ({ text }) => text).map(
    (group) => `## ${group.map(({ name }) => name).join(', ')}\n\n\`\`\`\`text\n${group[0].text}\n\`\`\`\`\n`,
  );
  const preface =
    'Kilohertz bundles the software below. A desktop build also holds Electron and Chromium, whose notices are beside its program, and SQLite, which is in the public domain. `npm run generate` writes this file.';
  return `# Notices\n\n${preface}\n\n${sections.join('\n')}`;
}
