import { test as base } from './app.ts';
import { startNetwork } from './network.ts';

/** `net.start`, `net.cli` and `net.run` are the sandbox's, inside the network and with its ssh config. */
export const test = base.extend({
  net: async ({ box }, use) => {
    const net = await startNetwork(box);
    const options = (env) => ({ ...net.here, env: { ...net.here.env, ...env } });
    const configured = (words) => (words[0] === 'resume' ? words : [...words, '--ssh-config', net.sshConfig]);
    await use({
      ...net,
      start: (words, env?) => box.start(configured(words), options(env)),
      cli: (words, env?) => box.cli(configured(words), options(env)),
      run: (words, env?) => box.run(configured(words), options(env)),
    });
    await net.close();
  },
});
