// The usual way to reload WebAssembly: the page owns one memory, and instantiates each new build over it.
import {readFileSync} from 'node:fs';

/** @typedef {Record<string, (state?: number) => number>} Game */

/**
 * @param {import('../../adapter/serve.mjs').Swapgate} swapgate
 * @returns {import('../../adapter/serve.mjs').Subject}
 */
export default function makeSubject(swapgate) {
  /** @type {WebAssembly.Memory} */
  let memory;
  /** @type {Game | null} */
  let game = null;
  let state = 0;
  let layout = 0;

  /** @param {WebAssembly.Module} module */
  async function instantiate(module) {
    const instance = await WebAssembly.instantiate(module, {...swapgate.imports, env: {memory}});
    const exports = /** @type {Game} */ (instance.exports);
    exports._initialize();
    return exports;
  }

  return {
    async load(path) {
      memory = new WebAssembly.Memory({initial: 512});
      const first = await instantiate(await WebAssembly.compile(readFileSync(path)));
      state = first.create();
      if (state === 0) throw new Error('the game could not make its state');
      layout = first.layout();
      game = first;
      game.resume(state);
    },

    async reload(path) {
      const module = await WebAssembly.compile(readFileSync(path));
      if (!game) throw new Error('no game runs');
      game.suspend(state);
      try {
        const next = await instantiate(module);
        if (next.layout() !== layout) {
          throw Object.assign(new Error('the layout of the state has changed'), {verdict: 'restart-required'});
        }
        if (!next.accept()) throw new Error('the new build has declined the state');
        game = next;
      } finally {
        game.resume(state);
      }
    },

    step() {
      if (!game || !game.update(state)) throw new Error('the frame has failed');
    },

    stop() {
      if (game) game.suspend(state);
      game = null;
    },
  };
}
