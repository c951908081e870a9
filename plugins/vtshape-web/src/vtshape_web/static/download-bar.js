/** The download buttons. Files are fetched, not navigated to, so that errors appear in the page. */

import { createErrorMessage, setTranslatedText, translateText } from "./page-text.js";
import { postUtterances } from "./server-api.js";
import { formatTitle } from "./url-state.js";

const MAX_TITLE_LENGTH = 40;
const BLOB_LIFETIME_MILLISECONDS = 60_000;

function formatFileName(utterances, button) {
  const titles = utterances.map((utterance) => [...formatTitle(utterance)].slice(0, MAX_TITLE_LENGTH).join(""));
  if (button.value === "slow_mp4") titles.push(translateText("slow_suffix"));
  const words = titles.join(" ").match(/[\p{L}\p{M}\p{N}]+/gu) ?? ["vtshape"];
  return words.join("-") + button.dataset.suffix;
}

function saveBlob(blob, fileName) {
  const url = URL.createObjectURL(blob);
  Object.assign(document.createElement("a"), { href: url, download: fileName }).click();
  setTimeout(() => URL.revokeObjectURL(url), BLOB_LIFETIME_MILLISECONDS);
}

export class DownloadBar {
  #element = document.getElementById("downloads");
  #buttons = [...this.#element.querySelectorAll("button")];
  #status = document.getElementById("download-status");
  #utterances = [];
  #getOptions;

  /** `getOptions` returns the current language, notation and time. */
  constructor(getOptions) {
    this.#getOptions = getOptions;
    for (const button of this.#buttons) button.addEventListener("click", () => this.#downloadFile(button));
  }

  /** Offer the files of the displayed utterances. An empty array hides the buttons. */
  setUtterances(utterances) {
    this.#utterances = utterances;
    this.#element.hidden = utterances.length === 0;
    this.#status.querySelector(".error")?.remove();
    for (const button of this.#buttons)
      button.hidden = utterances.length > 1 && !("supportsComparison" in button.dataset);
  }

  async #downloadFile(button) {
    const controller = new AbortController();
    const name = formatFileName(this.#utterances, button);
    const cancelButton = setTranslatedText(document.createElement("button"), "cancel");
    cancelButton.addEventListener("click", () => controller.abort());
    const progress = Object.assign(document.createElement("p"), { className: "progress" });
    progress.append(setTranslatedText(document.createElement("span"), "preparing_download", { name }), cancelButton);
    this.#status.querySelector(".error")?.remove();
    this.#status.append(progress);
    progress.scrollIntoView({ block: "nearest" });
    button.disabled = true;
    try {
      const options = { format: button.value, ...this.#getOptions() };
      const response = await postUtterances("download", this.#utterances, controller.signal, options);
      saveBlob(await response.blob(), name);
    } catch (error) {
      if (!controller.signal.aborted) this.#status.append(createErrorMessage(error));
    } finally {
      progress.remove();
      button.disabled = false;
    }
  }
}
