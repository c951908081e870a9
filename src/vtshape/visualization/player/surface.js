/** Drawing on a canvas in CSS pixels. */

export const FONT_FAMILY = 'system-ui, "DejaVu Sans", sans-serif';

export class Surface {
  /** Clear `canvas`, and match its resolution to its size on the screen. */
  constructor(canvas) {
    this.width = canvas.clientWidth;
    this.height = canvas.clientHeight;
    this.fontSize = 0.78 * parseFloat(getComputedStyle(canvas).fontSize);
    canvas.width = Math.round(this.width * devicePixelRatio);
    canvas.height = Math.round(this.height * devicePixelRatio);
    this.context = canvas.getContext("2d");
    this.context.scale(devicePixelRatio, devicePixelRatio);
    Object.assign(this.context, { textBaseline: "middle", lineJoin: "round" });
  }

  /** Draw a polyline or polygon through [x, y] points. */
  drawPath(points, { stroke = null, fill = null, lineWidth = 1, dash = [] }) {
    const { context } = this;
    context.beginPath();
    for (const [x, y] of points) context.lineTo(x, y);
    if (fill) Object.assign(context, { fillStyle: fill }).fill();
    if (!stroke) return;
    context.setLineDash(dash);
    Object.assign(context, { strokeStyle: stroke, lineWidth }).stroke();
  }

  fillRectangle(left, top, width, height, fill) {
    Object.assign(this.context, { fillStyle: fill }).fillRect(left, top, width, height);
  }

  /** Restrict all later drawing to a rectangle. */
  clipRectangle(left, top, width, height) {
    this.context.beginPath();
    this.context.rect(left, top, width, height);
    this.context.clip();
  }

  measureText(text, fontSize = this.fontSize) {
    this.context.font = `${fontSize}px ${FONT_FAMILY}`;
    return this.context.measureText(text).width;
  }

  drawText(text, x, y, { color, align = "center", fontSize = this.fontSize, halo = null }) {
    const { context } = this;
    Object.assign(context, { textAlign: align, fillStyle: color, font: `${fontSize}px ${FONT_FAMILY}` });
    if (halo) {
      context.setLineDash([]);
      Object.assign(context, { strokeStyle: halo, lineWidth: 0.3 * fontSize }).strokeText(text, x, y);
    }
    context.fillText(text, x, y);
  }
}
