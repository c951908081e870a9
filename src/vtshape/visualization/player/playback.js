/**
 * The current time, the selection and the playing state.
 *
 * A pass plays the selection, or everything, with the timing and the sound of one track. In a comparison
 * the other track follows it phone by phone, and the passes alternate between the tracks.
 */

import { clamp, countUpTo, findLastStartedIndex, getMidpoint } from "./numeric.js";

const PASS_GAP_MILLISECONDS = 350;
// The audio clock is accurate but advances in steps, so it only corrects this fraction of the difference.
const AUDIO_CORRECTION_FRACTION = 0.2;

export class Playback {
  selection = null; // { start, end } in seconds on the shared axis
  speed = 1;
  isPlaying = false;
  activeTrackIndex = 0;
  #loopsEverything = false;
  #loopsSelection = true;
  #data;
  #tracks;
  #onChange;
  #trackOrder = [];
  #canResume = false; // false if Play starts at the beginning of the range
  #returnsToInitialTime = false;
  #trackTime = 0;
  #lastTimestamp = 0;
  #nextPassTimestamp = null;

  constructor(data, tracks, onChange) {
    this.#data = data;
    this.#tracks = tracks;
    this.#onChange = onChange;
    this.time = data.initialTime;
  }

  get range() {
    return this.selection ?? { start: this.#data.start, end: this.#data.end };
  }

  get isLooping() {
    return this.selection ? this.#loopsSelection : this.#loopsEverything;
  }

  setLooping(isLooping) {
    if (this.selection) this.#loopsSelection = isLooping;
    else this.#loopsEverything = isLooping;
  }

  setSpeed(speed) {
    this.advanceClock();
    this.speed = speed;
    for (const track of this.#tracks) track.sound.setSpeed(speed);
  }

  /** Play every track in turn, or pause. */
  togglePlaying() {
    if (this.isPlaying) {
      this.pausePlaying();
      return;
    }
    const canResume = this.#canResume && this.range.start <= this.time && this.time < this.range.end;
    this.#trackOrder = [...this.#tracks.keys()];
    this.#startPass(canResume ? this.activeTrackIndex : 0, canResume ? this.time : this.range.start);
  }

  /** Play every track once from the start, without selection or loop, then show the initial time. */
  playOnce() {
    this.selection = null;
    this.#loopsEverything = false;
    this.#trackOrder = [...this.#tracks.keys()];
    this.#startPass(0, this.#data.start);
    this.#returnsToInitialTime = true;
  }

  /** Play one track from the beginning of the range. */
  playTrack(trackIndex) {
    this.#trackOrder = [trackIndex];
    this.#startPass(trackIndex, this.range.start);
  }

  pausePlaying() {
    this.#canResume ||= this.isPlaying;
    this.isPlaying = this.#returnsToInitialTime = false;
    for (const track of this.#tracks) track.sound.stopPlaying();
    this.#onChange();
  }

  /** Pause at `time`, in seconds on the shared axis. */
  seekTo(time) {
    this.pausePlaying();
    this.time = clamp(time, this.#data.start, this.#data.end);
    this.activeTrackIndex = 0;
    this.#canResume = this.#tracks.length === 1;
  }

  /** Select a range and show `time`, which is by default its middle. */
  selectRange(range, time = getMidpoint(range)) {
    const { start, end } = this.#data;
    this.selection = { start: clamp(range.start, start, end), end: clamp(range.end, start, end) };
    this.#loopsSelection = true;
    if (this.isPlaying) {
      this.#startPass(this.#trackOrder[0], this.selection.start);
    } else {
      this.seekTo(time);
      this.#canResume = false;
    }
  }

  clearSelection() {
    this.selection = null;
    if (this.isPlaying) this.#startPass(this.activeTrackIndex, this.time);
    this.#onChange();
  }

  /** Go to the nearest frame of any track in `direction`, which is 1 or -1. */
  stepFrame(direction) {
    this.#stepToNearest(direction, (track) => {
      const { times } = track.data;
      const count = countUpTo(times, track.toTrackTime(this.time) + direction * 1e-5);
      return times.slice(Math.max(0, count - 1), count + 1).map((time) => track.toSharedTime(time));
    });
  }

  /** Go to the middle of the nearest phone of any track in `direction`, which is 1 or -1. */
  stepPhone(direction) {
    this.#stepToNearest(direction, ({ data: { phones } }) => {
      const index = findLastStartedIndex(phones, this.time);
      return phones.slice(Math.max(0, index - 1), index + 2).map(getMidpoint);
    });
  }

  /** Update `time` from the clock. Call it before each rendering. */
  advanceClock() {
    if (!this.isPlaying) return;
    const timestamp = performance.now();
    if (this.#nextPassTimestamp !== null) {
      const nextPosition = (this.#trackOrder.indexOf(this.activeTrackIndex) + 1) % this.#trackOrder.length;
      if (timestamp >= this.#nextPassTimestamp) this.#startPass(this.#trackOrder[nextPosition], this.range.start);
      return;
    }
    const track = this.#tracks[this.activeTrackIndex];
    this.#trackTime += ((timestamp - this.#lastTimestamp) / 1000) * this.speed;
    this.#lastTimestamp = timestamp;
    const audioTime = track.sound.currentTime;
    if (audioTime !== null) this.#trackTime += AUDIO_CORRECTION_FRACTION * (audioTime - this.#trackTime);
    const { start, end } = this.range;
    // A selected phone remains the current one at its end.
    this.time = clamp(track.toSharedTime(this.#trackTime), start, this.selection ? end - 1e-4 : end);
    if (this.#trackTime >= track.toTrackTime(end)) this.#finishPass(timestamp);
  }

  #startPass(trackIndex, time) {
    for (const track of this.#tracks) track.sound.stopPlaying();
    const track = this.#tracks[trackIndex];
    Object.assign(this, { isPlaying: true, activeTrackIndex: trackIndex, time });
    this.#trackTime = track.toTrackTime(time);
    this.#lastTimestamp = performance.now();
    this.#nextPassTimestamp = null;
    track.sound.playRange(this.#trackTime, track.toTrackTime(this.range.end), this.speed);
    this.#onChange();
  }

  #finishPass(timestamp) {
    if (this.isLooping || this.activeTrackIndex !== this.#trackOrder.at(-1)) {
      this.#nextPassTimestamp = timestamp + PASS_GAP_MILLISECONDS;
      return;
    }
    this.isPlaying = this.#canResume = false;
    if (this.selection) this.time = getMidpoint(this.selection);
    else if (this.#tracks.length > 1 || this.#returnsToInitialTime) this.time = this.#data.initialTime;
    this.#returnsToInitialTime = false;
  }

  #stepToNearest(direction, getCandidateTimes) {
    const offsets = this.#tracks.flatMap(getCandidateTimes).map((time) => direction * (time - this.time));
    const offset = Math.min(...offsets.filter((candidate) => candidate > 2e-5));
    this.seekTo(this.time + (Number.isFinite(offset) ? direction * offset : 0));
  }
}
