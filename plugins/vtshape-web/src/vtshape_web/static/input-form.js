/** The one or two text boxes, each with its speaker, rate and TextGrid. */

import { storeFile } from "./file-store.js";
import { setTranslatedText } from "./page-text.js";
import { DEFAULT_UTTERANCE, replaceText } from "./url-state.js";

const CONTROL_SELECTORS = {
  text: ".text",
  speaker: ".speaker",
  rate: ".rate",
  tier: ".tier-name",
  alphabet: ".alphabet",
};

/** Show `value` in a control. A menu gains an option for a value that only the URL has, such as rate=0.6. */
function setControlValue(control, value) {
  for (const option of control.querySelectorAll(".url-option")) option.remove();
  control.value = value;
  if (control.selectedIndex !== -1) return;
  control.append(Object.assign(new Option(value, value), { className: "url-option" }));
  control.value = value;
}

export class InputForm {
  #form = document.getElementById("inputs");
  #fieldsets = [...this.#form.querySelectorAll(".utterance")];
  #utterances = [];
  #onSubmit;
  #onError;
  /** The index of the text box that had the focus last. The chart of phones writes to it. */
  activeIndex = 0;

  /** `onSubmit` receives the utterances, and `onError` an exception. */
  constructor(onSubmit, onError) {
    this.#onSubmit = onSubmit;
    this.#onError = onError;
    this.#form.addEventListener("submit", (event) => {
      event.preventDefault();
      // This closes an on-screen keyboard, and lets Space control the player.
      document.activeElement.blur();
      onSubmit(this.readUtterances());
    });
    document.getElementById("toggle-second").addEventListener("click", () => this.#toggleSecond());
    this.#fieldsets.forEach((fieldset, index) => {
      this.#addFieldsetListeners(fieldset, index);
    });
    // Without these two listeners, the browser would navigate to a dropped file.
    document.addEventListener(
      "dragover",
      (event) => event.dataTransfer.types.includes("Files") && event.preventDefault(),
    );
    document.addEventListener("drop", (event) => {
      if (!event.dataTransfer.files.length) return;
      event.preventDefault();
      const index = this.#fieldsets.indexOf(event.target.closest(".utterance"));
      this.#openFile(index < 0 ? this.activeIndex : index, event.dataTransfer.files[0]);
    });
  }

  readUtterances() {
    return this.#utterances.map((utterance, index) => {
      const values = Object.entries(CONTROL_SELECTORS).map(([name, selector]) => [
        name,
        this.#findControl(index, selector).value,
      ]);
      return { ...utterance, ...Object.fromEntries(values) };
    });
  }

  writeUtterances(utterances) {
    this.#utterances = utterances;
    const isComparison = utterances.length > 1;
    this.#fieldsets[1].hidden = !isComparison;
    this.#form.classList.toggle("has-second", isComparison);
    setTranslatedText(document.getElementById("submit"), isComparison ? "compare" : "show");
    setTranslatedText(document.getElementById("toggle-second"), isComparison ? "remove_second" : "add_second");
    utterances.forEach((utterance, index) => {
      for (const [name, selector] of Object.entries(CONTROL_SELECTORS))
        setControlValue(this.#findControl(index, selector), utterance[name]);
      this.#fieldsets[index].classList.toggle("has-file", Boolean(utterance.file));
      this.#findControl(index, ".file-name").textContent = utterance.name;
    });
    this.#setActiveIndex(Math.min(this.activeIndex, utterances.length - 1));
  }

  /** Mark the input that caused an error. Any other index clears the marks. */
  markInvalid(invalidIndex) {
    for (const index of this.#fieldsets.keys())
      this.#findControl(index, ".text").setAttribute("aria-invalid", index === invalidIndex);
  }

  focusText(index) {
    this.#findControl(index, ".text").focus();
  }

  /** Insert a symbol at the caret of the active box. Text that is not between slashes is replaced. */
  insertPhone(phone) {
    const index = this.activeIndex;
    const input = this.#findControl(index, ".text");
    if (!/^\/.*\/$/.test(input.value)) {
      const utterances = this.readUtterances();
      this.writeUtterances(utterances.with(index, replaceText(utterances[index], "//")));
    }
    const clampPosition = (position) => Math.max(1, Math.min(position, input.value.length - 1));
    input.setRangeText(phone, clampPosition(input.selectionStart), clampPosition(input.selectionEnd), "end");
    if (matchMedia("(pointer: fine)").matches) input.focus({ preventScroll: true });
  }

  #findControl(index, selector) {
    return this.#fieldsets[index].querySelector(selector);
  }

  #setActiveIndex(activeIndex) {
    this.activeIndex = activeIndex;
    for (const [index, fieldset] of this.#fieldsets.entries())
      fieldset.classList.toggle("is-active", index === activeIndex);
  }

  #addFieldsetListeners(fieldset, index) {
    const fileInput = fieldset.querySelector("[type=file]");
    fieldset.addEventListener("focusin", () => this.#setActiveIndex(index));
    fieldset.querySelector(".open-file").addEventListener("click", () => fileInput.click());
    fieldset.querySelector(".remove-file").addEventListener("click", () => {
      this.#submitUtterance(index, replaceText(this.readUtterances()[index], ""));
      this.focusText(index);
    });
    fileInput.addEventListener("change", async () => {
      if (fileInput.files.length) await this.#openFile(index, fileInput.files[0]);
      fileInput.value = ""; // Otherwise, selecting the same file after editing it would fire no event.
    });
    for (const menu of fieldset.querySelectorAll("select"))
      menu.addEventListener("change", () => this.#onSubmit(this.readUtterances()));
  }

  #submitUtterance(index, utterance) {
    this.#onSubmit(this.readUtterances().with(index, utterance));
  }

  async #openFile(index, file) {
    try {
      const { speaker } = this.readUtterances()[index];
      this.#submitUtterance(index, { ...DEFAULT_UTTERANCE, speaker, file: await storeFile(file), name: file.name });
    } catch (error) {
      this.#onError(error);
    }
  }

  #toggleSecond() {
    const [first, second] = this.readUtterances();
    this.#onSubmit(second ? [first] : [first, replaceText(first, "")], { autoplays: false });
    if (!second) this.focusText(1);
  }
}
