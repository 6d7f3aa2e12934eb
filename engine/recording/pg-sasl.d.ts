declare module 'pg/lib/crypto/sasl.js' {
  interface Session {
    mechanism: string;
    response: string;
  }
  const sasl: {
    startSession(mechanisms: string[], stream: unknown, mostIterations: number): Session;
    continueSession(session: Session, password: string, challenge: string, stream: unknown): Promise<void>;
    finalizeSession(session: Session, signature: string): void;
  };
  export default sasl;
}
