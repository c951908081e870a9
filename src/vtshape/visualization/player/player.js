/** The entry point: assembles the views and renders them when the state changes. */

import { createAreaChart } from "./area-chart.js";
import { createControlsView, createNotesView, createOptionsView } from "./controls-view.js";
import { createElement, Locale } from "./dom.js";
import { addKeyboardShortcuts } from "./keyboard.js";
import { Playback } from "./playback.js";
import { createOverlayView, createTrackView } from "./stage-view.js";
import { createTierView } from "./tier-view.js";
import { createAreaMap, createFormantChart, createOpeningChart } from "./time-charts.js";
import { TimeWindow } from "./time-window.js";
import { Track } from "./track.js";
import { createTranscriptViews } from "./transcript-view.js";

// The entries of palette.py that player.css reads as variables.
const STYLE_COLOR_NAMES = [
  "CONTOUR",
  "SECONDARY_TEXT",
  "AIRFLOW",
  "VOICING",
  "AREA_OUTLINE",
  "INTERVAL_FILL",
  "INTERVAL_OUTLINE",
  "DIFFERENCE_FILL",
];
const DEFAULT_SETTINGS = { speed: 1, isMuted: false, showsSchematic: true, showsCharts: true };

/** Create the views and their container. The tier view comes first, because it updates the time window. */
function createLayout(player) {
  const isComparison = player.tracks.length > 1;
  const tiers = createTierView(player);
  const header = [...createTranscriptViews(player), createOptionsView(player)];
  const stage = player.tracks.map((_, trackIndex) => createTrackView(player, trackIndex));
  if (isComparison) stage.push(createOverlayView(player));
  const areaChart = createAreaChart(player);
  const timeCharts = [createFormantChart(player), createOpeningChart(player)];
  if (!isComparison) timeCharts.unshift(createAreaMap(player));
  const [controls, notes] = [createControlsView(player), createNotesView(player)];

  const getElements = (views) => views.map((view) => view.element);
  const element = createElement(
    `div.layout.${isComparison ? "is-comparison" : "is-single"}`,
    {},
    createElement("header", {}, ...getElements(header)),
    ...getElements([...stage, tiers, controls, areaChart]),
    createElement("div.time-charts", {}, ...getElements(timeCharts)),
    notes.element,
    ...player.tracks.map((track) => track.sound.element),
  );
  return { element, views: [tiers, ...header, ...stage, areaChart, ...timeCharts, controls, notes] };
}

/**
 * Show a result or a comparison in place of the children of `container`.
 *
 * @param {HTMLElement} container
 * @param {object} data The result of `build_player_data` or `build_comparison_data`.
 * @param {object} [options]
 * @param {"en" | "fr"} [options.language]
 * @param {"ipa" | "sampa"} [options.notation]
 * @param {(locale: {language: string, notation: string}) => void} [options.onLocaleChange]
 * @param {object} [options.settings] Initial values of any of `speed` (1, 0.5, 0.25 or 0.1), `isMuted`,
 *   `showsNames`, `showsSchematic` and `showsCharts`.
 * @param {(changes: object) => void} [options.onSettingsChange] Receives each setting that the user changes.
 * @returns {object} The functions `attachSound(trackIndex, wavArrayBuffer)`, `addNote({ en, fr })`,
 *   `setLocale({ language, notation })`, `togglePlaying()`, `playOnce()`, `getTrackTime(trackIndex)` in
 *   seconds, and `destroyPlayer()`.
 */
export function createPlayer(container, data, options = {}) {
  const { language = "en", notation = "ipa", onLocaleChange, onSettingsChange } = options;
  const root = createElement("div.vtshape-player");
  const lifetime = new AbortController();
  let isRenderRequested = false;

  const tracks = data.tracks.map((trackData) => new Track(trackData, requestRender));
  const playback = new Playback(data, tracks, requestRender);
  const locale = new Locale(data.translations, language, notation);
  const settings = { ...DEFAULT_SETTINGS, showsNames: tracks.length === 1, ...options.settings };
  const notes = [...data.notes];
  const timeWindow = new TimeWindow(data);
  const { element, views } = createLayout({
    data,
    tracks,
    playback,
    locale,
    settings,
    notes,
    timeWindow,
    setLocale,
    changeSettings,
    requestRender,
  });

  function requestRender() {
    if (!isRenderRequested) requestAnimationFrame(renderViews);
    isRenderRequested = true;
  }

  function renderViews() {
    isRenderRequested = false;
    if (lifetime.signal.aborted) return;
    playback.advanceClock();
    element.classList.toggle("hides-charts", !settings.showsCharts);
    const trackValues = tracks.map((track) => track.readValues(playback.time));
    for (const view of views) view.render(trackValues);
    root.setAttribute("aria-busy", trackValues.includes(null));
    if (playback.isPlaying) requestRender();
  }

  function setLocale({ language = locale.language, notation = locale.notation }) {
    Object.assign(locale, { language, notation }).translateElements(root);
    onLocaleChange?.({ language, notation });
    requestRender();
  }

  function applySettings() {
    playback.setSpeed(settings.speed);
    for (const track of tracks) track.sound.element.muted = settings.isMuted;
    requestRender();
  }

  function changeSettings(changes) {
    Object.assign(settings, changes);
    applySettings();
    onSettingsChange?.(changes);
  }

  for (const name of STYLE_COLOR_NAMES) {
    root.style.setProperty(`--${name.toLowerCase().replace("_", "-")}`, data.colors[name]);
  }
  data.colors.TRACKS.forEach((color, trackIndex) => root.style.setProperty(`--track-${trackIndex}`, color));
  root.setAttribute("aria-busy", true);
  root.append(element);
  locale.translateElements(root);
  container.replaceChildren(root);
  addKeyboardShortcuts(root, playback, lifetime.signal);
  const resizeObserver = new ResizeObserver(requestRender);
  for (const canvas of root.querySelectorAll("canvas")) resizeObserver.observe(canvas);
  applySettings();

  return {
    attachSound(trackIndex, wavBuffer) {
      tracks[trackIndex].sound.loadWav(wavBuffer);
      requestRender();
    },
    addNote(note) {
      notes.push(note);
      requestRender();
    },
    setLocale,
    togglePlaying: () => playback.togglePlaying(),
    playOnce: () => playback.playOnce(),
    getTrackTime: (trackIndex) => tracks[trackIndex].toTrackTime(playback.time),
    destroyPlayer() {
      lifetime.abort();
      resizeObserver.disconnect();
      for (const track of tracks) track.sound.releaseResources();
      root.remove();
    },
  };
}
