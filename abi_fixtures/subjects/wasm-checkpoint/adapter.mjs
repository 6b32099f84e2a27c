// Puts reloader.mjs under the gate. To judge your own reloader, call it here in place of that one.
import {readFileSync} from 'node:fs';

import {Reloader, RestartRequired} from './reloader.mjs';

/**
 * @param {import('../../adapter/serve.mjs').Swapgate} swapgate
 * @returns {import('../../adapter/serve.mjs').Subject}
 */
export default function makeSubject(swapgate) {
  const reloader = new Reloader(() => swapgate.imports);

  /** @param {string} path */
  async function load(path) {
    try {
      await reloader.load(readFileSync(path));
    } catch (error) {
      throw error instanceof RestartRequired ? Object.assign(error, {verdict: 'restart-required'}) : error;
    }
  }

  return {load, reload: load, step: () => reloader.frame(), stop: () => reloader.stop()};
}
