/** One result: its labels, its compressed frames and its time axis. player_data.py writes the data. */

import { decodeBase64, findNeighbors, interpolate } from "./numeric.js";
import { Sound } from "./sound.js";

const MAX_CACHED_BLOCK_COUNT = 12;
const CATEGORICAL_SERIES = "airPath";

export class Track {
  #blocks = new Map(); // block index -> rows of integers, or null while it is being decompressed
  #columns = new Map(); // series name -> { offset, count, step }
  #rowLength = 0;
  #onBlockLoaded;

  constructor(data, onBlockLoaded) {
    this.data = data;
    this.sound = new Sound(data.trackEdges[0]);
    this.#onBlockLoaded = onBlockLoaded;
    for (const { name, count, step } of data.series) {
      this.#columns.set(name, { offset: this.#rowLength, count, step });
      this.#rowLength += count;
    }
  }

  /** Convert a time on the axis shared by all tracks to this track's own axis. */
  toTrackTime(sharedTime) {
    return interpolate(this.data.sharedEdges, this.data.trackEdges, sharedTime);
  }

  toSharedTime(trackTime) {
    return interpolate(this.data.trackEdges, this.data.sharedEdges, trackTime);
  }

  /** Return one series of one frame in cm, cm² or Hz, or null until its block is decompressed. */
  readSeries(frameIndex, name) {
    const blockIndex = Math.floor(frameIndex / this.data.framesPerBlock);
    if (!this.#blocks.has(blockIndex)) this.#decompressBlock(blockIndex);
    const rows = this.#blocks.get(blockIndex);
    if (!rows) return null;
    const { offset, count, step } = this.#columns.get(name);
    const startIndex = (frameIndex % this.data.framesPerBlock) * this.#rowLength + offset;
    return new Float32Array(rows.subarray(startIndex, startIndex + count)).map((value) => value * step);
  }

  /** Return series name -> values at `sharedTime`, interpolated linearly, or null until they are loaded. */
  readValues(sharedTime) {
    const { before, after, weight } = findNeighbors(this.data.times, this.toTrackTime(sharedTime));
    // Request the next block before playback reaches it.
    this.readSeries(Math.min(after + this.data.framesPerBlock, this.data.times.length - 1), "length");
    const values = {};
    for (const name of this.#columns.keys()) {
      const [first, second] = [this.readSeries(before, name), this.readSeries(after, name)];
      if (!first || !second) return null;
      const secondWeight = name === CATEGORICAL_SERIES ? Math.round(weight) : weight;
      values[name] = first.map((value, index) => value + secondWeight * (second[index] - value));
    }
    return values;
  }

  /** Invert `_compress_series` of player_data.py. */
  async #decompressBlock(blockIndex) {
    this.#blocks.set(blockIndex, null);
    const compressed = new Blob([decodeBase64(this.data.blocks[blockIndex])]);
    const stream = compressed.stream().pipeThrough(new DecompressionStream("deflate"));
    const bytePlanes = new Uint8Array(await new Response(stream).arrayBuffer());
    const rows = new Int16Array(bytePlanes.length / 2);
    const rowLength = this.#rowLength;
    for (let index = 0; index < rows.length; index++) {
      const previousPoint = index % rowLength >= 2 ? rows[index - 2] : 0;
      rows[index] = bytePlanes[index] + 256 * bytePlanes[rows.length + index] - 128 + previousPoint;
    }
    for (let index = rowLength; index < rows.length; index++) rows[index] += rows[index - rowLength];
    this.#blocks.set(blockIndex, rows);

    const getDistance = (index) => Math.abs(index - blockIndex);
    const byDistance = [...this.#blocks.keys()].sort((first, second) => getDistance(first) - getDistance(second));
    for (const index of byDistance.slice(MAX_CACHED_BLOCK_COUNT)) this.#blocks.delete(index);
    this.#onBlockLoaded();
  }
}
