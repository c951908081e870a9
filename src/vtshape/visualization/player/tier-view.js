/** The phone and word tiers and the time ruler, on which the user selects a range. */

import { selectTickStep } from "./chart.js";
import { createElement } from "./dom.js";
import { findInterval, getMidpoint, joinRanges, selectOverlapping } from "./numeric.js";

const MIN_TICK_SPACING_PIXELS = 60;

export function createTierView({ data, tracks, playback, locale, timeWindow }) {
  const isComparison = tracks.length > 1;
  const differences = data.differences.map(([start, end]) => ({ start, end }));
  const tiers = tracks.flatMap(({ data: { phones, words } }, trackIndex) => {
    const createTier = (name, intervals) => ({ intervals, row: createElement(`div.tier.${name}.track-${trackIndex}`) });
    // In a comparison, a single word is already the title of its track.
    const rows = [createTier("phones", phones), createTier("words", isComparison && words.length < 2 ? [] : words)];
    return (isComparison && trackIndex === 0 ? rows.reverse() : rows).filter((tier) => tier.intervals.length > 0);
  });
  const ruler = createElement("div.ruler");
  const [selectionBox, cursor] = [createElement("div.selection-box"), createElement("div.cursor")];
  const element = createElement("div.tiers", {}, ...tiers.map((tier) => tier.row), ruler, selectionBox, cursor);
  let cells = []; // { cell, interval } for each visible interval
  let renderedLayout = "";

  // On a tier the selection extends to whole intervals, and on the ruler it is free.
  timeWindow.addDragListener(element, ({ startTime, time, target, hasMoved, shiftKey }) => {
    const intervals = tiers.find((tier) => tier.row.contains(target))?.intervals ?? [];
    const [first, last] = [startTime, time].map((end) => findInterval(intervals, end) ?? { start: end, end });
    const { selection } = playback;
    const range = joinRanges(shiftKey && selection ? joinRanges(selection, first) : first, last);
    if (range.end <= range.start) playback.seekTo(time);
    else if (!hasMoved && selection?.start === range.start && selection.end === range.end) playback.clearSelection();
    else playback.selectRange(range, getMidpoint(last));
  });

  function positionBox(box, { start, end }) {
    const [left, right] = [Math.max(start, timeWindow.start), Math.min(end, timeWindow.end)];
    box.hidden = right < left;
    box.style.left = `${timeWindow.toOffset(left)}px`;
    box.style.width = `${timeWindow.toOffset(right) - timeWindow.toOffset(left)}px`;
  }

  function createCell(interval) {
    const label = locale.formatInterval(interval);
    const cell = createElement("div.cell", { title: label }, createElement("span", {}, label));
    const isPhone = !("label" in interval);
    cell.classList.toggle("is-unknown", interval.isUnknown === true);
    cell.classList.toggle("is-different", isPhone && findInterval(differences, getMidpoint(interval)) !== null);
    positionBox(cell, interval);
    return { cell, interval };
  }

  function renderRuler() {
    const step = selectTickStep((MIN_TICK_SPACING_PIXELS * timeWindow.duration) / timeWindow.width);
    const ticks = [];
    for (let index = Math.ceil(timeWindow.start / step); index * step < timeWindow.end; index++) {
      const offset = timeWindow.toOffset(index * step);
      // The shared axis of a comparison is the time of neither track, so it has no values.
      const text = isComparison || offset > timeWindow.width - 45 ? "" : `${locale.formatNumber(index * step)} s`;
      ticks.push(createElement("span", { style: `left: ${offset}px` }, text));
    }
    ruler.replaceChildren(...ticks);
  }

  function render() {
    timeWindow.followTime(playback.time, element.clientWidth);
    const layout = [timeWindow.start, timeWindow.width, locale.notation, locale.language].join();
    if (layout !== renderedLayout) {
      renderedLayout = layout;
      cells = tiers.flatMap(({ row, intervals }) => {
        const tierCells = selectOverlapping(intervals, timeWindow).map(createCell);
        row.replaceChildren(...tierCells.map(({ cell }) => cell));
        return tierCells;
      });
      renderRuler();
    }
    for (const { cell, interval } of cells)
      cell.classList.toggle("is-current", findInterval([interval], playback.time) !== null);
    positionBox(cursor, { start: playback.time, end: playback.time });
    if (playback.selection) positionBox(selectionBox, playback.selection);
    else selectionBox.hidden = true;
  }

  return { element, render };
}
