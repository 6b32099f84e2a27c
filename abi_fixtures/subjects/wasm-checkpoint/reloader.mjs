// Hot reload for a WebAssembly game that implements game.h. It uses only what a browser has.
//
// Each build gets a memory of its own, so nothing that it does can harm the running one. The state crosses field by
// field, and the old instance is stopped only once the new one has accepted it.

const callbacks = ['game_create', 'game_list_fields', 'game_accept', 'game_start', 'game_frame', 'game_stop'];
const earlierBuildsKept = 3;

/** @typedef {Map<string, {type: string, address: number, size: number}>} Fields */
/** @typedef {(memory: () => WebAssembly.Memory) => WebAssembly.Imports} MakeImports */

/** The state cannot cross to this build. Stop, and load it again. */
export class RestartRequired extends Error {}
/** A call has returned a failure, which unlike a trap leaves its instance sound. */
class Declined extends Error {}

/** One instance of one build. */
class Generation {
  constructor() {
    /** @type {WebAssembly.Exports} */
    this.exports = {};
    /** @type {Fields} */
    this.fields = new Map();
  }

  /**
   * @param {BufferSource} bytes
   * @param {MakeImports} makeImports
   */
  async instantiate(bytes, makeImports) {
    const module = await WebAssembly.compile(bytes);
    const exported = WebAssembly.Module.exports(module).map(({name}) => name);
    const missing = ['memory', ...callbacks].find((name) => !exported.includes(name));
    if (missing) throw new Error(`the module does not export ${missing}`);
    if (WebAssembly.Module.customSections(module, 'game_abi_1').length === 0) {
      throw new Error('the module is cut short, or was not built with game.h');
    }
    /** @type {(name: number, type: number, address: number, size: number) => void} */
    const field = (name, type, address, size) => {
      this.fields.set(this.text(name), {type: `${this.text(type)} (${size} bytes)`, address: address >>> 0, size});
    };
    const imports = {...makeImports(() => this.memory), reloader: {field}};
    this.exports = (await WebAssembly.instantiate(module, imports)).exports;
    if (exported.includes('_initialize')) this.call('_initialize');
    this.call('game_create');
  }

  get memory() {
    return /** @type {WebAssembly.Memory} */ (this.exports.memory);
  }

  /**
   * Any call may grow the memory, which empties every view. So no view is kept.
   * @param {number} address
   * @param {number} [size]
   */
  view(address, size) {
    return new Uint8Array(this.memory.buffer, address >>> 0, size);
  }

  /** @param {number} address */
  text(address) {
    return new TextDecoder().decode(this.view(address, this.view(address).indexOf(0)));
  }

  /** @param {string} name */
  call(name) {
    const status = /** @type {() => number | undefined} */ (this.exports[name])();
    if (status) throw new Declined(`${name} returned ${status}`);
  }

  listFields() {
    this.fields.clear();
    this.call('game_list_fields');
  }

  /**
   * A new field keeps its fresh value, and one that is gone is dropped.
   * @param {Generation} old
   */
  copyFieldsFrom(old) {
    const lost = [...old.fields.keys()].find((name) => !this.fields.has(name));
    const gained = [...this.fields.keys()].find((name) => !old.fields.has(name));
    if (lost && gained) throw new RestartRequired(`${lost} is gone and ${gained} is new, which may be a rename`);
    for (const [name, to] of this.fields) {
      const from = old.fields.get(name);
      if (!from) continue;
      if (from.type !== to.type) throw new RestartRequired(`${name} has changed from ${from.type} to ${to.type}`);
      this.view(to.address, to.size).set(old.view(from.address, from.size));
    }
  }
}

export class Reloader {
  /** @param {MakeImports} makeImports Gives each instance its imports, which can ask for that instance's memory. */
  constructor(makeImports) {
    this.makeImports = makeImports;
    /** @type {Generation | null} */
    this.running = null;
    /** @type {Generation[]} The last few, stopped. The memory of each is a checkpoint of its last frame. */
    this.earlier = [];
    this.requests = 0;
  }

  /**
   * Starts the game, or swaps this build in. If it throws, the candidate has changed nothing.
   * @param {BufferSource} bytes
   */
  async load(bytes) {
    const request = ++this.requests;
    const next = new Generation();
    await next.instantiate(bytes, this.makeImports);
    if (request !== this.requests) throw new Error('a later load or stop has overtaken this one');

    // Nothing is awaited from here on, so no frame can come between the copy and the commit.
    const old = this.running;
    if (old) {
      this.saveRunning(old);
      next.listFields();
      next.copyFieldsFrom(old);
      next.call('game_accept');
    }
    next.call('game_start');
    this.running = next;
    if (old && retire(old)) this.earlier = [old, ...this.earlier].slice(0, earlierBuildsKept);
  }

  /** If it throws, play has gone back to the build before, if there is one. */
  frame() {
    try {
      if (this.running) this.running.call('game_frame');
    } catch (error) {
      this.fallBack();
      throw error;
    }
  }

  stop() {
    ++this.requests;
    if (this.running) retire(this.running);
    this.running = null;
    this.earlier = [];
  }

  /** @param {Generation} running */
  saveRunning(running) {
    try {
      running.listFields();
    } catch (error) {
      if (!(error instanceof Declined)) this.fallBack();
      throw error;
    }
  }

  /** A trap may leave the state half changed, so that instance stays in play only if there is no other. */
  fallBack() {
    const before = this.earlier.shift();
    if (!before) return;
    this.running = before;
    before.call('game_start');
  }
}

/**
 * @param {Generation} generation
 * @returns {boolean} Whether it can be started again.
 */
function retire(generation) {
  try {
    generation.call('game_stop');
    return true;
  } catch (error) {
    console.error('the game failed while it stopped:', error);
    return false;
  }
}
