// Starting the command line, its engine and their threads costs a second, which is most of a test of a rule.
import { fork } from 'node:child_process';
import { join } from 'node:path';

export class WarmCommandLine {
  constructor(env = process.env) {
    this.env = env;
  }

  /** Gives the exit code, and the output as bytes. */
  run(words, cwd, env) {
    if (this.isBusy) throw new Error('A warm command line runs one command at a time. Use box.start for more.');
    const child = (this.child ??= this.start());
    this.isBusy = true;
    child.send({ words, cwd, env });
    return new Promise((resolve, reject) => Object.assign(this, { resolve, reject })).finally(
      () => (this.isBusy = false),
    );
  }

  start() {
    const child = fork(join(import.meta.dirname, 'warm-main.ts'), {
      env: this.env,
      execArgv: [],
      // Linux shares the cores out by session. In one session, all of these together would get no more than one cold run.
      detached: true,
      serialization: 'advanced',
      // A pipe has no width.
      stdio: ['ignore', 'pipe', 'pipe', 'ipc'],
    });
    let crash = '';
    child.stderr.on('data', (text) => (crash += text));
    return child
      .on('message', (ending) => this.resolve(ending))
      .on('exit', () => {
        this.child = undefined;
        this.reject(new Error(`The warm command line ended. ${crash}`));
      });
  }

  end() {
    this.child?.kill('SIGKILL');
  }
}
