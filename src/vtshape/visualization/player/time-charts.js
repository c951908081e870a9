/** The charts over time: the area map, the formants and the openings. */

import { createChart, drawVerticalAxis, getGutterWidth, getMaximum } from "./chart.js";
import { createElement, setText } from "./dom.js";
import { findNeighbors, selectOverlapping } from "./numeric.js";
import { Surface } from "./surface.js";

const MAX_MAPPED_AREA_CM2 = 8;
const AREA_SHADES = Array.from({ length: 33 }, (_, index) => `hsl(206 55% ${6 + (90 * index) / 32}%)`);
const SELECTION_FILL = "#1f5f8b22";
const HATCH_SPACING_PIXELS = 10;
const VOICING_BAND_PIXELS = 5;
const PORT_DASH = [4, 3];

/** Return { x, left, right, read } for each loaded frame in the window. `read` takes a series name. */
function listVisibleFrames(track, timeWindow, toX) {
  const { times, trackEdges } = track.data;
  const firstIndex = findNeighbors(times, track.toTrackTime(timeWindow.start)).before;
  const lastIndex = findNeighbors(times, track.toTrackTime(timeWindow.end)).after;
  const getX = (trackTime) => toX(track.toSharedTime(trackTime));
  const frames = [];
  for (let index = firstIndex; index <= lastIndex; index++) {
    if (!track.readSeries(index, "length")) continue;
    frames.push({
      x: getX(times[index]),
      left: Math.floor(getX(index > 0 ? (times[index - 1] + times[index]) / 2 : trackEdges[0])),
      right: Math.ceil(getX(index + 1 < times.length ? (times[index] + times[index + 1]) / 2 : trackEdges.at(-1))),
      read: (name) => track.readSeries(index, name),
    });
  }
  return frames;
}

function drawHatching(surface, left, right, color) {
  surface.context.save();
  surface.clipRectangle(left, 0, right - left, surface.height);
  surface.fillRectangle(left, 0, right - left, surface.height, "#ffffffb0");
  for (let x = Math.max(0, left) - surface.height; x < Math.min(right, surface.width); x += HATCH_SPACING_PIXELS) {
    const line = [x, x + surface.height].map((lineX, index) => [lineX, index ? 0 : surface.height]);
    surface.drawPath(line, { stroke: color });
  }
  surface.context.restore();
}

/** Create a chart that calls `drawTrack(surface, frames, toY, trackIndex)` for each track. */
function createTimeChart(player, name, maxValue, drawTrack) {
  const { data, tracks, playback, timeWindow } = player;
  const { element, canvas, legend } = createChart(name);
  element.classList.add("time-chart");
  timeWindow.addDragListener(canvas, ({ time }) => playback.seekTo(time));

  function render() {
    if (!canvas.clientWidth) return;
    const surface = new Surface(canvas);
    const toY = drawVerticalAxis(surface, player, maxValue);
    const left = getGutterWidth(canvas);
    const toX = (time) => left + timeWindow.toOffset(time);
    const fillRange = ({ start, end }, fill) =>
      surface.fillRectangle(toX(start), 0, toX(end) - toX(start), surface.height, fill);
    surface.clipRectangle(left, 0, surface.width - left, surface.height);
    for (const [start, end] of data.differences) fillRange({ start, end }, `${data.colors.DIFFERENCE_FILL}80`);
    tracks.forEach((track, trackIndex) =>
      drawTrack(surface, listVisibleFrames(track, timeWindow, toX), toY, trackIndex),
    );
    for (const { start, end, isUnknown } of tracks.flatMap((track) =>
      selectOverlapping(track.data.phones, timeWindow),
    )) {
      if (isUnknown) drawHatching(surface, toX(start), toX(end), data.colors.INTERVAL_OUTLINE);
    }
    if (playback.selection) fillRange(playback.selection, SELECTION_FILL);
    surface.fillRectangle(toX(playback.time) - 0.75, 0, 1.5, surface.height, data.colors.CONTOUR);
  }

  return { element, legend, render };
}

export function createAreaMap(player) {
  return createTimeChart(player, "area_map", getMaximum(player.tracks, "length"), (surface, frames, toY) => {
    for (const { left, right, read } of frames) {
      const areas = read("areas");
      const sectionLength = read("length")[0] / areas.length;
      const sectionHeight = toY(0) - toY(sectionLength) + 0.7; // the overlap hides seams
      areas.forEach((area, index) => {
        const level = Math.sqrt(Math.min(1, area / MAX_MAPPED_AREA_CM2));
        const shade = AREA_SHADES[Math.round((AREA_SHADES.length - 1) * level)];
        surface.fillRectangle(left, toY((index + 1) * sectionLength), right - left, sectionHeight, shade);
      });
    }
  });
}

export function createFormantChart(player) {
  const { data, tracks } = player;
  const colors = tracks.length > 1 ? data.colors.TRACKS : [data.colors.CONTOUR];
  const maxKilohertz = getMaximum(tracks, "formants") / 1000 + 0.2;
  const chart = createTimeChart(player, "formants", maxKilohertz, (surface, frames, toY, trackIndex) => {
    for (const { x, read } of frames) {
      for (const hertz of read("formants")) {
        if (hertz > 0) surface.fillRectangle(x - 1.2, toY(hertz / 1000) - 1.2, 2.4, 2.4, colors[trackIndex]);
      }
    }
  });
  const readouts = colors.map((color) => createElement("span.formant-values", { style: `color: ${color}` }));
  chart.legend.append(...readouts);

  function render(trackValues) {
    chart.render();
    trackValues.forEach((values, trackIndex) => {
      if (values) setText(readouts[trackIndex], `${[...values.formants].map(Math.round).join(" · ")} Hz`);
    });
  }

  return { element: chart.element, render };
}

export function createOpeningChart(player) {
  const { data, tracks } = player;
  const { colors } = data;
  const isComparison = tracks.length > 1;
  const maxOpening = Math.max(1, getMaximum(tracks, "lipAperture")) * (isComparison ? 1.3 : 1.2);
  const chart = createTimeChart(player, "openings", maxOpening, (surface, frames, toY, trackIndex) => {
    const trackColor = isComparison ? colors.TRACKS[trackIndex] : null;
    const getPoints = (name) => frames.map(({ x, read }) => [x, toY(read(name)[0])]);
    surface.drawPath(getPoints("lipAperture"), { stroke: trackColor ?? colors.LIP_APERTURE, lineWidth: 1.6 });
    surface.drawPath(getPoints("portWidth"), {
      stroke: trackColor ?? colors.NASAL_PORT,
      lineWidth: 1.6,
      dash: PORT_DASH,
    });
    const bandTop = trackIndex * (VOICING_BAND_PIXELS + 1);
    for (const { left, right } of frames.filter(({ read }) => read("voicing")[0] >= data.minVoicedLevel)) {
      surface.fillRectangle(left, bandTop, right - left, VOICING_BAND_PIXELS, trackColor ?? colors.VOICING);
    }
  });
  const legendColors = { lips: colors.LIP_APERTURE, nasal_port: colors.NASAL_PORT };
  if (tracks.some((track) => track.data.hasVoicing)) legendColors.voicing = colors.VOICING;
  for (const [textKey, color] of Object.entries(legendColors)) {
    chart.legend.append(
      createElement(`span.key.key-${textKey}`, { textKey, style: isComparison ? "" : `color: ${color}` }),
    );
  }
  return chart;
}
