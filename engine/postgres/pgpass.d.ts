declare module 'pgpass' {
  export default function pgpass(
    address: { host: string; port: number; user: string; database: string },
    done: (password: string | undefined) => void,
  ): void;
}
