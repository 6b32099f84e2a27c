// Swapgate's subject protocol as a few callbacks, for Node 18 or later.  Usage: node serve.mjs ADAPTER [ARGUMENT...]
// ADAPTER is a module whose default export takes a Swapgate and returns a Subject.
import net from 'node:net';
import process from 'node:process';
import readline from 'node:readline';
import {pathToFileURL} from 'node:url';

import {imports} from './specimen_imports.mjs';

/**
 * @typedef {object} Swapgate
 * @property {WebAssembly.Imports} imports What the specimen imports. Add them to each instance's.
 * @property {symbol} untold For a callback to return if its loader does not say whether it worked.
 * @property {(topic: string, text: string) => void} notice
 */

/**
 * Each callback may be async. It refuses by throwing; the error may have a `verdict` and a `step`.
 * @typedef {object} Subject
 * @property {(path: string) => unknown} load Starts play with this module, with fresh state.
 * @property {(path: string) => unknown} [reload] Left out if the loader watches its file.
 * @property {() => unknown} step Runs one frame.
 * @property {() => unknown} stop
 * @property {(path: string) => unknown} [restart]
 * @property {() => unknown} [build] Builds ./project, and reloads the result.
 * @property {boolean} [background] Whether further requests are taken during a reload or a build.
 */

const untold = Symbol('untold');

function openChannel() {
  if (process.env.SWAPGATE_WITNESS !== undefined && process.argv.length > 2) return new net.Socket({fd: 3});
  return fail('only swapgate can start this program, with the path of an adapter');
}

/**
 * @param {unknown} reason
 * @returns {never}
 */
function fail(reason) {
  console.error(reason);
  return process.exit(2);
}

const channel = openChannel();

/**
 * @param {string} words
 * @param {string} text
 */
function say(words, text) {
  const escaped = text.slice(0, 16384).replace(/\\/g, '\\\\').replace(/\n/g, '\\n').replace(/\r/g, '\\r');
  channel.write(`${words} ${escaped}\n`);
}

/**
 * @param {Subject} subject
 * @param {string} verb
 * @param {string} argument
 */
async function obey(subject, verb, argument) {
  if (verb === 'step') {
    for (let left = Number(argument); left > 0; --left) await subject.step();
    return undefined;
  }
  const callback = Reflect.get(subject, verb);
  if (typeof callback === 'function') return callback.call(subject, argument);
  say('the adapter', 'has no callback for that verb');
  return fail(`this adapter has no ${verb} callback; does its subject file lack 'watches = true'?`);
}

/**
 * @param {Subject} subject
 * @param {string} tag
 * @param {string} verb
 * @param {string} argument
 */
async function answer(subject, tag, verb, argument) {
  try {
    const outcome = await obey(subject, verb, argument);
    say(tag, outcome === untold ? 'done' : 'ok');
  } catch (error) {
    const {verdict = 'refused', step = verb, message = error} = Object(error);
    say(`${tag} ${verdict} ${step}`, String(message));
  }
}

async function serve() {
  const {default: makeSubject} = await import(pathToFileURL(process.argv[2]).href);
  if (typeof makeSubject !== 'function') fail(`the default export of ${process.argv[2]} must be a function`);
  /** @type {Swapgate} */
  const swapgate = {imports, untold, notice: (topic, text) => say(`* ${topic}`, text)};
  /** @type {Subject} */
  const subject = await makeSubject(swapgate);
  say('* hello', ['1', ...['restart', 'build'].filter((verb) => verb in subject)].join(' '));
  for await (const line of readline.createInterface({input: channel})) {
    const [tag, verb, ...rest] = line.split(' ');
    const answered = answer(subject, tag, verb, rest.join(' '));
    if (!subject.background || (verb !== 'reload' && verb !== 'build')) await answered;
  }
  process.exit(0);
}

serve().catch(fail);
