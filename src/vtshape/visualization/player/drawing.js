/** Rendering of the heads and the lips, whose shapes come from drawing.py. */

import { clamp } from "./numeric.js";
import { Surface } from "./surface.js";

const MIN_LABELLED_HEAD_PIXELS = 240;
const LABEL_FONT_FRACTION = 0.03; // of the head's width
const MIN_LABEL_FONT_PIXELS = 10.5;

/**
 * Draw one frame of a drawing in the middle of `canvas`.
 *
 * `coordinates` holds x and y of each point, in cm from `drawing.origin`. The part labels are drawn if
 * `labelStyle` is { locale, color }.
 */
export function renderDrawing(canvas, drawing, coordinates, { showsSchematic = true, labelStyle = null } = {}) {
  const surface = new Surface(canvas);
  const [left, bottom, right, top] = drawing.bounds;
  const scale = Math.min(surface.width / (right - left), surface.height / (top - bottom));
  const [width, height] = [scale * (right - left), scale * (top - bottom)];
  const [marginX, marginY] = [(surface.width - width) / 2, (surface.height - height) / 2];
  const toPixels = (x, y) => [marginX + scale * (x - left), marginY + scale * (top - y)];
  const [originX, originY] = drawing.origin;
  const getPoint = (index) => toPixels(originX + coordinates[2 * index], originY + coordinates[2 * index + 1]);

  surface.clipRectangle(marginX, marginY, width, height);
  for (const { indices, fill, stroke, lineWidth, isDashed, isSchematic } of drawing.shapes) {
    if (isSchematic && !showsSchematic) continue;
    const pixelWidth = scale * lineWidth;
    const dash = isDashed ? [3 * pixelWidth, 2 * pixelWidth] : [];
    surface.drawPath(indices.map(getPoint), { fill, stroke, lineWidth: pixelWidth, dash });
  }
  if (!labelStyle || width < MIN_LABELLED_HEAD_PIXELS) return;
  const fontSize = Math.max(MIN_LABEL_FONT_PIXELS, LABEL_FONT_FRACTION * width);
  for (const { key, position, targetIndex } of drawing.labels) {
    const lines = labelStyle.locale.translate(key).split("\n");
    const halfWidth = Math.max(...lines.map((line) => surface.measureText(line, fontSize))) / 2 + 2;
    const [x, y] = toPixels(...position);
    const center = [clamp(x, marginX + halfWidth, marginX + width - halfWidth), y];
    const target = targetIndex === null ? null : getPoint(targetIndex);
    drawPartLabel(surface, lines, center, halfWidth, target, { color: labelStyle.color, fontSize });
  }
}

/** Draw centred lines of text, with a leader line from the edge of the text to `target`. */
function drawPartLabel(surface, lines, [x, y], halfWidth, target, style) {
  const lineHeight = 1.1 * style.fontSize;
  if (target) {
    const [offsetX, offsetY] = [target[0] - x, target[1] - y];
    const halfHeight = (lineHeight * lines.length) / 2;
    const fraction = Math.min(1, halfWidth / Math.abs(offsetX), halfHeight / Math.abs(offsetY));
    const leaderStart = [x + fraction * offsetX, y + fraction * offsetY];
    surface.drawPath([leaderStart, target], { stroke: style.color, lineWidth: 0.7 });
  }
  lines.forEach((line, index) => {
    surface.drawText(line, x, y + lineHeight * (index - (lines.length - 1) / 2), { ...style, halo: "#ffffffb0" });
  });
}
