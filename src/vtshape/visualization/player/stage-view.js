/** The heads, and beside each the current phone, the voicing, the route of the air and the lips. */

import { createElement, setText } from "./dom.js";
import { renderDrawing } from "./drawing.js";
import { findInterval } from "./numeric.js";

function createHeadCanvas(className) {
  return createElement(`canvas.${className}`, { role: "img", labelKey: "head_description" });
}

function createStatusRow(name, titleKey) {
  const value = createElement(`dd.${name}`);
  const row = createElement(`div.status.status-${name}`, {}, createElement("dt", { textKey: titleKey }), value);
  return { row, value };
}

/** Create the view of one track. Its `render` takes the current values of all tracks. */
export function createTrackView({ data, tracks, playback, locale, settings }, trackIndex) {
  const track = tracks[trackIndex];
  const isComparison = tracks.length > 1;
  const head = createHeadCanvas("head");
  const lips = createElement("canvas.lips", { role: "img", labelKey: "lips_title" });
  const [phoneText, wordText] = [createElement("div.phone"), createElement("div.word")];
  const originText = createElement("figcaption.origin");
  const voicing = createStatusRow("voicing", "voicing_title");
  const air = createStatusRow("air", "air_title");
  const titleButton = createElement("button.track-title", { onclick: () => playback.playTrack(trackIndex) });
  const currentState = createElement(
    "div.current-state",
    {},
    track.data.phones.length > 0 && createElement("div.current-labels", {}, phoneText, wordText),
    createElement("dl", {}, track.data.hasVoicing && voicing.row, air.row),
    createElement("figure.lips-figure", {}, lips, createElement("figcaption", { textKey: "lips_title" })),
  );
  const element = createElement(
    `section.track.track-${trackIndex}`,
    {},
    isComparison && titleButton,
    createElement("figure.head-figure", {}, head, originText),
    currentState,
  );

  function renderLabels() {
    const phone = findInterval(track.data.phones, playback.time);
    const word = phone?.isUnknown
      ? locale.translate("unknown_phone")
      : findInterval(track.data.words, playback.time)?.label;
    setText(phoneText, phone ? locale.formatInterval(phone) : "");
    setText(wordText, word ?? "");
    setText(originText, track.data.origin[locale.language]);
    if (!isComparison) return;
    const title = track.data.title[locale.notation];
    setText(titleButton, title);
    titleButton.title = locale.translate("play_track", { title });
    titleButton.classList.toggle("is-playing", playback.isPlaying && playback.activeTrackIndex === trackIndex);
  }

  function render(trackValues) {
    renderLabels();
    const values = trackValues[trackIndex];
    if (!values) return;
    const labelStyle = settings.showsNames ? { locale, color: data.colors.CONTOUR } : null;
    renderDrawing(head, track.data.head, values.head, { showsSchematic: settings.showsSchematic, labelStyle });
    renderDrawing(lips, track.data.lips, values.lips);
    const isVoiced = values.voicing[0] >= data.minVoicedLevel;
    const airPath = data.airPaths[values.airPath[0]];
    setText(voicing.value, locale.translate(isVoiced ? "voiced" : "voiceless"));
    setText(air.value, locale.translate(airPath));
    voicing.row.classList.toggle("is-active", isVoiced);
    air.row.classList.toggle("is-active", airPath !== "air_none" && airPath !== "air_blocked");
  }

  return { element, render };
}

/** Create the view of two superimposed heads. */
export function createOverlayView({ data }) {
  const canvas = createHeadCanvas("overlay");
  const title = createElement("div.overlay-title", { textKey: "overlay_title" });

  function render([first, second]) {
    if (first && second) renderDrawing(canvas, data.overlay, [...first.head, ...(second.rescaledHead ?? second.head)]);
  }

  return { element: createElement("section.overlay-section", {}, title, canvas), render };
}
