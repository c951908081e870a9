/** The title, the explanation and the vertical axis that all charts have. */

import { createElement } from "./dom.js";

const GRID_COLOR = "#e8e4e2";
const MAX_TICK_COUNT = 5;

/** The space left of each chart for its scale, in em. player.css indents the tiers by the same amount. */
export const GUTTER_EM = 1.8;

/** Create a chart whose title opens the explanation. Both come from the translations of `name`. */
export function createChart(name) {
  const canvas = createElement("canvas", { role: "img", labelKey: `${name}_title` });
  const legend = createElement("span.legend");
  const summary = createElement("summary", {}, createElement("span", { textKey: `${name}_title` }), legend);
  const details = createElement("details", {}, summary, createElement("p", { textKey: `${name}_help` }));
  const frame = createElement("div.canvas-frame", {}, canvas);
  return { element: createElement(`div.chart.${name.replace("_", "-")}`, {}, details, frame), canvas, legend };
}

export function getGutterWidth(element) {
  return GUTTER_EM * parseFloat(getComputedStyle(element).fontSize);
}

/** Return the smallest of 1, 2 or 5 times a power of 10 that is at least `minStep`. */
export function selectTickStep(minStep) {
  const magnitude = 10 ** Math.floor(Math.log10(minStep));
  return magnitude * [1, 2, 5, 10].find((factor) => factor * magnitude >= minStep);
}

/** Draw grid lines and their values from 0 to `maxValue`. Return the function from a value to its y. */
export function drawVerticalAxis(surface, { data, locale }, maxValue, bottomMargin = 0) {
  const left = getGutterWidth(surface.context.canvas);
  const [top, bottom] = [surface.fontSize / 2, surface.height - Math.max(bottomMargin, surface.fontSize / 2)];
  const toY = (value) => bottom - (value / maxValue) * (bottom - top);
  const tickCount = Math.min(MAX_TICK_COUNT, Math.max(1, (bottom - top) / (1.15 * surface.fontSize)));
  const step = selectTickStep(maxValue / tickCount);
  for (let value = 0; value <= maxValue; value += step) {
    surface.fillRectangle(left, toY(value), surface.width - left, 1, GRID_COLOR);
    surface.drawText(locale.formatNumber(value), left - 4, toY(value), {
      color: data.colors.SECONDARY_TEXT,
      align: "right",
    });
  }
  return toY;
}

/** Return the largest value of a series in any frame of any track. */
export function getMaximum(tracks, seriesName) {
  return Math.max(...tracks.map((track) => track.data.maxima[seriesName]));
}
