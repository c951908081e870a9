/** The area function of the current frame. */

import { createChart, drawVerticalAxis, getGutterWidth, getMaximum } from "./chart.js";
import { Surface } from "./surface.js";

const DISTANCE_TICK_CM = 5;

export function createAreaChart(player) {
  const { data, tracks, locale } = player;
  const { element, canvas } = createChart("area_function");
  const maxLength = Math.ceil(getMaximum(tracks, "length"));
  const maxArea = Math.ceil(getMaximum(tracks, "areas"));
  const styles =
    tracks.length > 1
      ? data.colors.TRACKS.map((color) => ({ stroke: color, fill: `${color}20` }))
      : [{ stroke: data.colors.AREA_OUTLINE, fill: data.colors.AREA_FILL }];

  function render(trackValues) {
    if (trackValues.includes(null) || !canvas.clientWidth) return;
    const surface = new Surface(canvas);
    const toY = drawVerticalAxis(surface, player, maxArea, 1.4 * surface.fontSize);
    const left = getGutterWidth(canvas);
    const toX = (distance) => left + (distance / maxLength) * (surface.width - left - 1);
    const drawTick = (text, x, align) => {
      surface.drawText(text, x, surface.height - 0.55 * surface.fontSize, { color: data.colors.SECONDARY_TEXT, align });
    };
    drawTick(locale.translate("glottis"), left, "left");
    drawTick(locale.translate("lips"), surface.width, "right");
    for (let distance = DISTANCE_TICK_CM; distance < 0.82 * maxLength; distance += DISTANCE_TICK_CM) {
      drawTick(`${distance} cm`, toX(distance), "center");
    }
    trackValues.forEach(({ areas, length: [length] }, trackIndex) => {
      const toSectionX = (index) => toX((index * length) / areas.length);
      const steps = [...areas].flatMap((area, index) =>
        [index, index + 1].map((edge) => [toSectionX(edge), toY(area)]),
      );
      surface.drawPath([[toX(0), toY(0)], ...steps, [toX(length), toY(0)]], { ...styles[trackIndex], lineWidth: 1.5 });
    });
  }

  return { element, render };
}
