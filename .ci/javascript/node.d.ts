// The part of Node 18 that the project uses. Debian ships Node's own types only inside its nodejs package.

declare module 'node:child_process' {
  export function spawnSync(program: string, words: string[]): {status: number | null};
  export function spawn(program: string, words: string[], options: {stdio: 'ignore' | 'inherit'}): {
    kill(): boolean;
    on(event: 'exit', listener: (status: number | null) => void): unknown;
  };
}

declare module 'node:fs' {
  export function readFileSync(path: string): Uint8Array;
  export function readFileSync(path: string, encoding: 'utf8'): string;
  const fs: {
    appendFileSync(path: string, text: string, encoding?: 'latin1'): void;
    closeSync(descriptor: number): void;
    openSync(path: string, flags: 'r' | 'wx'): number;
    readFileSync: typeof readFileSync;
    unlinkSync(path: string): void;
    writeSync(descriptor: number, text: string): number;
  };
  export default fs;
}

declare module 'node:http' {
  interface Response {
    writeHead(status: number, headers: Record<string, string>): void;
    end(body: string | Uint8Array): void;
  }
  interface Server {
    address(): {port: number};
    listen(port: number, host: string, listener: () => void): void;
    on(event: 'request', listener: (request: {url: string}, response: Response) => void): void;
  }
  const http: {createServer(): Server};
  export default http;
}

declare module 'node:net' {
  const net: {Socket: new (options: {fd: number}) => {write(text: string): boolean}};
  export default net;
}

declare module 'node:path' {
  const path: {basename(path: string): string; join(...parts: string[]): string};
  export default path;
}

declare module 'node:process' {
  const process: {
    argv: string[];
    env: Record<string, string | undefined>;
    exit(status: number): never;
    hrtime: {bigint(): bigint};
    pid: number;
  };
  export default process;
}

declare module 'node:readline' {
  const readline: {createInterface(options: {input: object}): AsyncIterable<string>};
  export default readline;
}

declare module 'node:url' {
  export function pathToFileURL(path: string): URL;
}

declare module 'node:worker_threads' {
  export const isMainThread: boolean;
  export const parentPort: {postMessage(message: unknown): void};
  export const threadId: number;
  export const workerData: any;
  export class Worker {
    constructor(path: string, options: {workerData: unknown});
    on(event: 'error' | 'message', listener: (value: unknown) => void): void;
    terminate(): Promise<number>;
  }
}
