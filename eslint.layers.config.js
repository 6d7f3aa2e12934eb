// Imports point one way: src → core; electron, cli → record → derive → engine → core; workers → core.
import { readFileSync } from 'node:fs';
import { dirname, relative, resolve } from 'node:path';
import typescript from 'typescript-eslint';

const FOLDERS = ['core', 'workers', 'engine', 'derive', 'record', 'cli', 'electron', 'src', 'scripts', 'bench', 'e2e'];

const importsOf = (file) =>
  [...readFileSync(file, 'utf8').matchAll(/(?<=from '|import\(')\.[^']*\.tsx?/g)].map(([path]) =>
    resolve(dirname(file), path),
  );

/** Imports of types count too: a cycle of those is as hard to read. */
const noCycle = {
  create: ({ filename, report }) => ({
    Program(node) {
      const reached = new Set(importsOf(filename));
      for (const file of reached) for (const next of importsOf(file)) reached.add(next);
      const last = [...reached].find((file) => importsOf(file).includes(filename));
      if (last) report({ node, message: `An import cycle leads back here through ${relative('.', last)}.` });
    },
  }),
};

function layer(folder, mayImport, morePatterns = []) {
  const forbidden = FOLDERS.filter((other) => other !== folder && !mayImport.includes(other));
  const regex = `^(\\.\\./)+(${forbidden.join('|')})/`;
  const message = `${folder} may import only ${mayImport.join(' and ') || 'itself'}.`;
  return {
    files: [`${folder}/**/*.{ts,tsx}`],
    ignores: ['**/*.test.ts'],
    languageOptions: { parser: typescript.parser },
    plugins: { '@typescript-eslint': typescript.plugin, layers: { rules: { 'no-cycle': noCycle } } },
    linterOptions: { noInlineConfig: true },
    rules: {
      'layers/no-cycle': 'error',
      '@typescript-eslint/no-restricted-imports': ['error', { patterns: [{ regex, message }, ...morePatterns] }],
      'no-restricted-syntax': [
        'error',
        { selector: `ImportExpression[source.value=/${regex.replaceAll('/', '\\u002F')}/]`, message },
      ],
    },
  };
}

const noElectron = { regex: '^electron$', message: 'Only electron/ knows Electron.' };
const onlyEngineIndex = { regex: '/engine/(?!index\\.ts$)', message: 'Import the engine from engine/index.ts.' };
const onlyMessageTypes = [
  { regex: '/workers/(?!messages\\.ts$)', message: 'Workers are known only by their message types.' },
  { regex: '/workers/messages\\.ts$', allowTypeImports: true, message: 'Import types only.' },
];

// core also runs in the sandboxed window, so these must need neither Node nor a DOM.
const PURE_LIBRARIES = [
  'zod',
  '@exodus/bytes/encoding-lite.js',
  '@exodus/bytes/encoding.js',
  'sql-formatter',
  'csv-stringify/browser/esm/sync',
  'diff',
  'fastest-levenshtein',
];
const onlyPure = {
  regex: `^(?!\\.|(${PURE_LIBRARIES.join('|')})$)`,
  message: `core is pure: it may use only ${PURE_LIBRARIES.join(', ')}.`,
};

export default [
  { ignores: ['dist', 'release', 'test-results'] },
  layer('core', [], [onlyPure]),
  layer('workers', ['core'], [noElectron]),
  layer('engine', ['core', 'workers'], [noElectron, ...onlyMessageTypes]),
  layer('derive', ['core', 'workers', 'engine'], [noElectron, ...onlyMessageTypes]),
  layer('record', ['core', 'engine', 'derive'], [noElectron]),
  layer('cli', ['core', 'engine', 'record'], [noElectron, onlyEngineIndex]),
  layer('electron', ['core', 'engine', 'record'], [onlyEngineIndex]),
  layer('src', ['core'], [noElectron, { regex: '^node:', message: 'The window has no Node.' }]),
];
