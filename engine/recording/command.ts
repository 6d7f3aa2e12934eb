/** The environment as the user had it, with `additions` over it. Kilohertz's launcher puts its own Node first on the PATH. */
export function commandEnvironment(additions: NodeJS.ProcessEnv): NodeJS.ProcessEnv {
  const { KILOHERTZ_USER_PATH: PATH = process.env.PATH, ...rest } = process.env;
  return { ...rest, PATH, KILOHERTZ_LAUNCHER_PID: undefined, ELECTRON_RUN_AS_NODE: undefined, ...additions };
}
