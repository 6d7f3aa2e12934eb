import { existsSync, lstatSync, mkdirSync, realpathSync, unlinkSync } from 'node:fs';
import { basename, join } from 'node:path';

/**
 * To build a package from git, npm runs `npm install` in a temporary clone. Under --global that inner install is global
 * too: it puts a link to the clone where the package should go, and npm then unpacks through the link and deletes the
 * clone. So the `prepare` that follows the inner install puts a real folder back.
 *
 * The inner install would also sweep away the dependencies being unpacked meanwhile. npm unpacks a package that has
 * bundleDependencies before any of them, which is why package.json lists one.
 * @param {string} root
 * @returns {void}
 */
export function undoTemporaryLink(root) {
  const { npm_config_global_prefix: prefix, _PACOTE_NO_PREPARE_: isInnerInstall } = process.env;
  if (!prefix || isInnerInstall || !basename(root).startsWith('git-clone')) return;
  const installed = join(prefix, process.platform === 'win32' ? '' : 'lib', 'node_modules', 'kilohertz');
  const isLink = lstatSync(installed, { throwIfNoEntry: false })?.isSymbolicLink();
  if (!isLink || !existsSync(installed) || realpathSync(installed) !== realpathSync(root)) return;
  unlinkSync(installed);
  mkdirSync(installed);
}
