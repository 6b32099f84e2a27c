// What the specimen imports as a WebAssembly module. specimen/wasm_instance.h describes each function.
import {spawnSync} from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import process from 'node:process';
import {threadId} from 'node:worker_threads';

const folder = process.env.SWAPGATE_WITNESS || '/nonexistent';
const play = Number(process.env.SWAPGATE_PLAY || 0);
const thread = process.pid + threadId;
const neverSignalled = new Int32Array(new SharedArrayBuffer(4));

/** @type {Map<string, bigint>} */
const stored = new Map();
let texts = '';
let lastImage = threadId * 2 ** 16;

/** @returns {string[]} What the module has put since the last call. */
function takeTexts() {
  const taken = texts.split('\0');
  texts = '';
  return taken;
}

/** @param {string} name */
function fileNamed(name) {
  return path.join(folder, path.basename(name));
}

/** The harness looks for these words, and then gives no verdict. */
function giveUp() {
  fs.writeSync(2, 'swapgate: the specimen could not witness an event\n');
}

/**
 * @param {() => void} work
 * @param {string} [expectedError] The code of a failure that loses no event.
 * @returns {number} 1 if it worked.
 */
function attempt(work, expectedError) {
  try {
    work();
    return 1;
  } catch (error) {
    if (/** @type {{code?: string}} */ (error).code !== (expectedError || 'none')) giveUp();
    return 0;
  }
}

/**
 * @param {number} generation
 * @param {number} image
 * @param {string} event With its details.
 */
function witness(generation, image, event) {
  const line = `${play} ${process.pid} ${thread} ${generation} ${image >>> 0} 0 ${event}\n`;
  attempt(() => fs.appendFileSync(fileNamed('events'), line));
}

const swapgate = {
  /** @param {number} byte */
  put(byte) {
    texts += String.fromCharCode(byte);
  },
  append() {
    const [name, text] = takeTexts();
    return attempt(() => fs.appendFileSync(fileNamed(name), text, 'latin1'));
  },
  mark: () => attempt(() => fs.closeSync(fs.openSync(fileNamed(takeTexts()[0]), 'wx')), 'EEXIST'),
  unmark: () => attempt(() => fs.unlinkSync(fileNamed(takeTexts()[0])), 'ENOENT'),
  wait_for_lock() {
    // Node has no flock of its own.
    if (spawnSync('flock', ['--shared', fileNamed(takeTexts()[0]), 'true']).status !== 0) giveUp();
  },
  /** @param {bigint} number */
  store(number) {
    stored.set(takeTexts()[0], number);
  },
  fetch() {
    const number = stored.get(takeTexts()[0]);
    return number === undefined ? -1n : number;
  },
  complain: () => fs.writeSync(2, takeTexts()[0]),
  play: () => play,
  process: () => process.pid,
  thread: () => thread,
  clock: () => process.hrtime.bigint(),
  nap: () => void Atomics.wait(neverSignalled, 0, 0, 50),
  /** @param {number} generation */
  loaded(generation) {
    texts = ''; // An instance that was interrupted may have left some.
    witness(generation, ++lastImage, 'loaded 0 0 instance');
    return lastImage;
  },
  /**
   * @param {number} generation
   * @param {number} image
   */
  statics_overwritten: (generation, image) => witness(generation, image, 'overwritten statics'),
};

const notSupported = () => 52; // WASI's ENOSYS.

/** As in a browser, where a module cannot end its page. An engine may put its own WASI in place of this. */
const wasi = {
  // snprintf links these, and the specimen never calls them.
  fd_close: notSupported,
  fd_seek: notSupported,
  fd_write: notSupported,
  /** @param {number} status */
  proc_exit(status) {
    throw new Error(`the module called exit(${status})`);
  },
};

/** @type {WebAssembly.Imports} */
export const imports = {swapgate, wasi_snapshot_preview1: wasi};
