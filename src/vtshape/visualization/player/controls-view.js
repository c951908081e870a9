/** The playback controls, the display options and the notes. */

import { createCheckbox, createElement, createMenu, setText } from "./dom.js";
import { selectOverlapping } from "./numeric.js";

const SPEED_OPTIONS = [
  { value: 1, text: "1×" },
  { value: 0.5, text: "½×" },
  { value: 0.25, text: "¼×" },
  { value: 0.1, text: "⅒×" },
];
const MAX_SELECTION_PHONE_COUNT = 14; // a longer selection is described by its times alone

function describeSelection({ tracks, playback: { selection }, locale }) {
  const transcriptions = tracks
    .map((track) => selectOverlapping(track.data.phones, selection))
    .filter((phones) => phones.length > 0 && phones.length <= MAX_SELECTION_PHONE_COUNT)
    .map((phones) => `/${phones.map((phone) => locale.formatInterval(phone)).join("")}/`);
  const times = [selection.start, selection.end].map((time) => locale.formatNumber(tracks[0].toTrackTime(time), 2));
  if (tracks.length === 1 || transcriptions.length === 0) transcriptions.push(`${times.join("–")} s`);
  return locale.translate("selection", { label: transcriptions.join("  ") });
}

export function createControlsView(player) {
  const { data, tracks, playback, locale, settings, changeSettings, requestRender } = player;
  const hasPhones = tracks.some((track) => track.data.phones.length > 0);
  const playButton = createElement("button.play", { onclick: () => playback.togglePlaying() });
  const stepButtons = [
    createElement("button.previous-phone", { labelKey: "previous_phone", onclick: () => playback.stepPhone(-1) }, "‹"),
    createElement("button.next-phone", { labelKey: "next_phone", onclick: () => playback.stepPhone(1) }, "›"),
  ];
  const slider = createElement("input.position", { type: "range", labelKey: "time", step: "any" });
  Object.assign(slider, { min: data.start, max: data.end, oninput: () => playback.seekTo(slider.valueAsNumber) });
  const clock = createElement("span.clock");
  const speedMenu = createMenu("speed", "speed", SPEED_OPTIONS, (value) => changeSettings({ speed: Number(value) }));
  speedMenu.value = settings.speed;
  const loopToggle = createCheckbox("loop", "loop", false, (isChecked) => {
    playback.setLooping(isChecked);
    requestRender();
  });
  const soundToggle = createCheckbox("sound", "sound", !settings.isMuted, (isChecked) =>
    changeSettings({ isMuted: !isChecked }),
  );
  const selectionText = createElement("span.selection-text");
  const clearButton = createElement("button.clear-selection", { labelKey: "clear_selection" }, "×");
  clearButton.addEventListener("click", () => playback.clearSelection());
  const selectionLine = createElement("div.selection-line", {}, selectionText, clearButton);
  const buttons = [playButton, ...(hasPhones ? stepButtons : [])];
  const element = createElement(
    "div.controls",
    {},
    ...buttons,
    slider,
    clock,
    speedMenu,
    loopToggle,
    soundToggle,
    selectionLine,
  );

  function render() {
    const playKey = tracks.length > 1 ? "play_both" : "play";
    setText(playButton, locale.translate(playback.isPlaying ? "pause_button" : playKey));
    slider.value = playback.time;
    setText(clock, `${locale.formatNumber(tracks[playback.activeTrackIndex].toTrackTime(playback.time), 3)} s`);
    loopToggle.control.checked = playback.isLooping;
    soundToggle.hidden = !tracks.some((track) => track.sound.isLoaded);
    setText(
      selectionText,
      playback.selection ? describeSelection(player) : locale.translate(hasPhones ? "selection_hint" : "range_hint"),
    );
    selectionLine.classList.toggle("has-selection", playback.selection !== null);
    clearButton.hidden = !playback.selection;
  }

  return { element, render };
}

export function createOptionsView({ tracks, locale, settings, setLocale, changeSettings }) {
  const toggles = Object.entries({
    showsNames: "show_names",
    showsSchematic: "show_schematic",
    showsCharts: "show_charts",
  });
  const checkboxes = toggles.map(([name, textKey]) =>
    createCheckbox(textKey, textKey, settings[name], (isChecked) => changeSettings({ [name]: isChecked })),
  );
  const notations = [
    { value: "ipa", textKey: "ipa" },
    { value: "sampa", text: "SAMPA" },
  ];
  const languages = [
    { value: "en", text: "English" },
    { value: "fr", text: "Français" },
  ];
  const notationMenu = createMenu("notation", "notation", notations, (notation) => setLocale({ notation }));
  const languageMenu = createMenu("language", "language", languages, (language) => setLocale({ language }));
  notationMenu.hidden = tracks.every((track) => track.data.phones.every((phone) => phone.ipa === phone.sampa));

  function render() {
    if (notationMenu.value !== locale.notation) notationMenu.value = locale.notation;
    if (languageMenu.value !== locale.language) languageMenu.value = locale.language;
  }

  return { element: createElement("div.options", {}, ...checkboxes, notationMenu, languageMenu), render };
}

export function createNotesView({ data, notes, locale, settings }) {
  const paragraph = createElement("p.notes");
  const keyboardHelp = createElement("p.keyboard-help", { textKey: "keyboard_help" });

  function render() {
    const visibleNotes = settings.showsSchematic ? [data.schematicNote, ...notes] : notes;
    setText(paragraph, [...new Set(visibleNotes.map((note) => note[locale.language]))].join(" "));
  }

  return { element: createElement("footer", {}, paragraph, keyboardHelp), render };
}
