/** Search and interpolation in sorted arrays. */

export const TIME_TOLERANCE_SECONDS = 1e-7;

export function clamp(value, min, max) {
  return Math.min(max, Math.max(min, value));
}

/** Return the number of items of a sorted array whose time is at most `time`. */
export function countUpTo(items, time, getTime = (item) => item) {
  let [low, high] = [0, items.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (getTime(items[middle]) <= time + TIME_TOLERANCE_SECONDS) low = middle + 1;
    else high = middle;
  }
  return low;
}

/** Return the indices of the two items of `times` around `time`, and the weight of the second. */
export function findNeighbors(times, time) {
  const before = Math.max(0, countUpTo(times, time) - 1);
  const after = Math.min(before + 1, times.length - 1);
  const duration = times[after] - times[before];
  return { before, after, weight: duration > 0 ? clamp((time - times[before]) / duration, 0, 1) : 0 };
}

/** Evaluate the piecewise linear function through the points (inputs[i], outputs[i]). */
export function interpolate(inputs, outputs, input) {
  const { before, after, weight } = findNeighbors(inputs, input);
  return outputs[before] + weight * (outputs[after] - outputs[before]);
}

/** Return the index of the last interval that starts at or before `time`, or -1. */
export function findLastStartedIndex(intervals, time) {
  return countUpTo(intervals, time, (interval) => interval.start) - 1;
}

/** Return the interval that contains `time`, or null. */
export function findInterval(intervals, time) {
  const interval = intervals[findLastStartedIndex(intervals, time)];
  return interval && time + TIME_TOLERANCE_SECONDS < interval.end ? interval : null;
}

/** Return the intervals that overlap `range`. */
export function selectOverlapping(intervals, range) {
  const firstIndex = Math.max(0, findLastStartedIndex(intervals, range.start));
  const candidates = intervals.slice(firstIndex, findLastStartedIndex(intervals, range.end) + 1);
  return candidates.filter(({ start, end }) => end > range.start + 1e-4 && start < range.end - 1e-4);
}

export function getMidpoint({ start, end }) {
  return (start + end) / 2;
}

/** Return the smallest range that contains both ranges. */
export function joinRanges(first, second) {
  return { start: Math.min(first.start, second.start), end: Math.max(first.end, second.end) };
}

export function decodeBase64(text) {
  const characters = atob(text);
  const bytes = new Uint8Array(characters.length);
  for (let index = 0; index < bytes.length; index++) bytes[index] = characters.charCodeAt(index);
  return bytes;
}
