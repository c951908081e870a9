/** The player with its sound, warnings, errors and downloads. */

import { createPlayer } from "/player.js";
import { DownloadBar } from "./download-bar.js";
import { settings } from "./page-settings.js";
import { createErrorMessage, createMessage, setTranslatedText } from "./page-text.js";
import { postUtterances } from "./server-api.js";

const MAX_AUTOPLAY_SECONDS = 15;

export class ResultView {
  #element = document.getElementById("result");
  #container = document.getElementById("player");
  #messages = document.getElementById("messages");
  #soundStatus = document.getElementById("sound-status");
  #downloadBar = new DownloadBar(() => ({ ...this.#locale, time: this.#player.getTrackTime(0) }));
  #requests = new AbortController();
  #player = null;
  #locale;
  #playerSettings;
  #playerCallbacks;
  #isAutoplayPending = false;

  /** `playerCallbacks` has the options `onLocaleChange` and `onSettingsChange` of `createPlayer`. */
  constructor(playerCallbacks) {
    this.#playerCallbacks = playerCallbacks;
    // The arrival of the sound must not restart a player that the user has begun to operate.
    const cancelAutoplay = () => {
      this.#isAutoplayPending = false;
    };
    for (const type of ["click", "input"]) this.#container.addEventListener(type, cancelAutoplay);
    document.addEventListener("keydown", cancelAutoplay);
  }

  setPreferences({ language, notation, playerSettings }) {
    this.#playerSettings = playerSettings;
    if (language === this.#locale?.language && notation === this.#locale?.notation) return;
    this.#locale = { language, notation };
    this.#player?.setLocale(this.#locale);
  }

  /** Show zero, one or two utterances. Return the error that is displayed, or null. */
  async showUtterances(utterances, autoplays) {
    const signal = this.#startRequest();
    this.#isAutoplayPending = autoplays;
    document.getElementById("welcome").hidden = utterances.length > 0;
    if (utterances.length === 0) {
      this.#clearResult();
      return null;
    }
    this.#element.setAttribute("aria-busy", true);
    try {
      const view = await (await postUtterances("view", utterances, signal)).json();
      signal.throwIfAborted();
      this.#showView(view, utterances, signal);
      if (autoplays) this.#scrollToResult();
      return null;
    } catch (error) {
      if (signal.aborted) return null;
      this.#clearResult(); // The previous word must not remain under the new text.
      this.showError(error);
      return error;
    }
  }

  showError(error) {
    this.#messages.replaceChildren(createErrorMessage(error));
    this.#messages.scrollIntoView({ block: "nearest" });
  }

  #startRequest() {
    this.#requests.abort();
    this.#requests = new AbortController();
    return this.#requests.signal;
  }

  #clearResult() {
    this.#player?.destroyPlayer();
    this.#player = null;
    this.#messages.replaceChildren();
    this.#soundStatus.replaceChildren();
    this.#downloadBar.setUtterances([]);
    this.#element.setAttribute("aria-busy", false);
  }

  #showView({ playerData, warnings, noSoundKey }, utterances, signal) {
    this.#clearResult();
    const options = { ...this.#locale, settings: this.#playerSettings, ...this.#playerCallbacks };
    this.#player = createPlayer(this.#container, playerData, options);
    this.#messages.append(...warnings.map((detail) => createMessage("warning", "warning", { detail })));
    this.#downloadBar.setUtterances(utterances);
    const status = setTranslatedText(document.createElement("span"), noSoundKey ?? "preparing_sound", {
      limit: settings.maxSoundSeconds,
    });
    status.classList.toggle("progress", !noSoundKey);
    this.#soundStatus.append(status);
    this.#isAutoplayPending &&= playerData.end - playerData.start <= MAX_AUTOPLAY_SECONDS;
    if (noSoundKey) this.#startAutoplay();
    else this.#loadSounds(utterances, signal);
  }

  async #loadSounds(utterances, signal) {
    try {
      for (const [trackIndex, utterance] of utterances.entries()) {
        const wavBuffer = await (await postUtterances("sound", [utterance], signal)).arrayBuffer();
        signal.throwIfAborted();
        this.#player.attachSound(trackIndex, wavBuffer);
      }
    } catch (error) {
      if (signal.aborted) return;
      this.#messages.append(createErrorMessage(error));
    }
    this.#soundStatus.replaceChildren();
    this.#startAutoplay();
  }

  #startAutoplay() {
    if (this.#isAutoplayPending && !matchMedia("(prefers-reduced-motion)").matches) this.#player.playOnce();
  }

  /** Scroll to the player if its start is above the window or in the lower half of it. */
  #scrollToResult() {
    const { top } = this.#element.getBoundingClientRect();
    if (top < 0 || top > innerHeight / 2) this.#element.scrollIntoView();
  }
}
