/**
 * The sound of one track.
 *
 * An audio element preserves the pitch at any speed, but cannot stop at an exact sample. Each range is
 * therefore played from a WAV file of its own, so that a looped phone includes nothing of its neighbours.
 */

import { clamp } from "./numeric.js";

const WAV_HEADER_BYTES = 44;
const FADE_SECONDS = 0.004; // prevents a click at each end of a range

export class Sound {
  #audio = new Audio();
  #wav = null;
  #startTime;
  #rangeStartTime = 0;

  /** `startTime` is the track time of the first sample, in seconds. */
  constructor(startTime) {
    this.#startTime = startTime;
  }

  get element() {
    return this.#audio;
  }

  get isLoaded() {
    return this.#wav !== null;
  }

  /** The track time that is being played, or null if nothing is. */
  get currentTime() {
    const { paused, ended, currentTime } = this.#audio;
    return paused || ended || currentTime === 0 ? null : this.#rangeStartTime + currentTime;
  }

  /** Load a mono 16-bit WAV file with a 44-byte header from an ArrayBuffer. */
  loadWav(buffer) {
    this.#wav = {
      header: buffer.slice(0, WAV_HEADER_BYTES),
      sampleRate: new DataView(buffer).getUint32(24, true),
      samples: new Int16Array(buffer, WAV_HEADER_BYTES),
    };
  }

  playRange(startTime, endTime, speed) {
    this.stopPlaying();
    if (!this.#wav) return;
    const { sampleRate, samples } = this.#wav;
    const toIndex = (time) => clamp(Math.round((time - this.#startTime) * sampleRate), 0, samples.length);
    const excerpt = samples.slice(toIndex(startTime), toIndex(endTime));
    if (!excerpt.length) return;
    const fadeCount = Math.min(Math.round(FADE_SECONDS * sampleRate), excerpt.length >> 1);
    for (let index = 0; index < fadeCount; index++) {
      excerpt[index] *= index / fadeCount;
      excerpt[excerpt.length - 1 - index] *= index / fadeCount;
    }
    const header = new DataView(this.#wav.header.slice());
    header.setUint32(4, WAV_HEADER_BYTES - 8 + excerpt.byteLength, true);
    header.setUint32(WAV_HEADER_BYTES - 4, excerpt.byteLength, true);

    const previousUrl = this.#audio.src;
    this.#audio.src = URL.createObjectURL(new Blob([header, excerpt], { type: "audio/wav" }));
    URL.revokeObjectURL(previousUrl);
    this.#rangeStartTime = startTime;
    this.setSpeed(speed);
    // If the browser blocks audio playback, the animation continues without it.
    this.#audio.play().catch(() => {});
  }

  setSpeed(speed) {
    Object.assign(this.#audio, { defaultPlaybackRate: speed, playbackRate: speed });
  }

  stopPlaying() {
    this.#audio.pause();
  }

  releaseResources() {
    this.stopPlaying();
    URL.revokeObjectURL(this.#audio.src);
  }
}
